"""Group selection on 2,000 participants and 12 models, beside drawing a million samples as SPM does.

    python benchmarks/group_selection.py [--repeats N] [--exact]

The baseline is SPM's recipe in vectorised NumPy: variational updates until the counts move by 1e-3 or less,
then exceedance probabilities from Dirichlet draws. Exits with 1 if the speed or the agreement falls short.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from scipy.special import digamma, softmax

import cogfit

PARTICIPANTS, MODELS, DRAWS = 2000, 12, 1_000_000
TARGET = 100
AGREEMENT = 0.002
"""Four standard errors of the sampled exceedance probabilities."""
CALLS = 20
"""One call of group_bms is too brief for the clock."""


def simulated_evidence(rng: np.random.Generator) -> np.ndarray:
    """Nearly equal frequencies, so that several models have a real chance to be the most common."""
    evidence = rng.normal(-200, 2, (PARTICIPANTS, MODELS))
    used = rng.choice(MODELS, PARTICIPANTS, p=rng.dirichlet(np.full(MODELS, 200)))
    evidence[np.arange(PARTICIPANTS), used] += 5
    return evidence


def spm_counts(evidence: np.ndarray) -> np.ndarray:
    alpha = np.ones(MODELS)
    while True:
        previous, alpha = alpha, 1 + softmax(evidence + digamma(alpha), axis=1).sum(axis=0)
        if np.linalg.norm(alpha - previous) <= 1e-3:
            return alpha


def drawn_exceedance(alpha: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.bincount(rng.dirichlet(alpha, DRAWS).argmax(axis=1), minlength=MODELS) / DRAWS


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    start = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each (default 5)")
    parser.add_argument("--exact", action="store_true", help="also time the exact method, once")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    evidence = simulated_evidence(rng)
    alpha = spm_counts(evidence)
    difference = np.abs(cogfit.group_bms(evidence).xp - drawn_exceedance(alpha, rng)).max()

    # Taking turns spreads any other load over all three.
    rounds = [
        (
            seconds(lambda: cogfit.group_bms(evidence), CALLS),
            seconds(lambda: drawn_exceedance(alpha, rng)),
            seconds(lambda: spm_counts(evidence)),
        )
        for _ in range(options.repeats)
    ]
    ours, draws, updates = map(statistics.median, zip(*rounds, strict=True))
    print(f"{PARTICIPANTS:,} participants, {MODELS} models; CPU time, median of {options.repeats} runs")
    print(f"{'':28}{'ms':>9}{'ratio':>8}")
    rows = {"group_bms, the whole call": ours, "the draws alone": draws, "updates and draws": updates + draws}
    for name, taken in rows.items():
        print(f"{name:28}{1000 * taken:9.2f}{taken / ours:8.0f}")
    print(f"Largest difference in xp: {difference:.4f}")
    if options.exact:
        start = time.process_time()
        exact = cogfit.group_bms(evidence, method="exact")
        print(f"\nThe exact method took {time.process_time() - start:.1f} s\n{exact}")
    if draws / ours < TARGET or difference > AGREEMENT:
        sys.exit(f"Missed: {TARGET} times faster than the draws alone, with xp within {AGREEMENT}.")


if __name__ == "__main__":
    main()
