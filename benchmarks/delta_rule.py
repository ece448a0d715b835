"""In-process time to fit the delta rule to a two-armed bandit study, beside SciPy and cpm-toolbox.

    python benchmarks/delta_rule.py [DATA] [--repeats N]

Without DATA it simulates 44 participants with 20 episodes of 10 trials. Values start at 0 in every episode, the
learning rate lies in [0, 1] and the inverse temperature in [0, 20]. The last row needs cpm-toolbox[numba].
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import cogfit
from cogfit import Model, Param, Trials, softmax

STARTS = 5
BOUNDS = [(0, 1), (0, 20)]


class OwnDeltaRule(Model):
    """The same model as a user would write it."""

    paradigm = "bandit"
    params = {"rate": Param(0, 1), "gain": Param(0, 20)}

    def start(self, p: Any, trial: Any) -> Any:
        return {"q": np.zeros(trial.available.shape)}

    def predict(self, p: Any, state: Any, trial: Any) -> Any:
        return softmax(p.gain * state["q"])

    def update(self, p: Any, state: Any, trial: Any) -> Any:
        q = state["q"]
        return {"q": np.where(trial.chosen, q + p.rate * (trial.reward - q), q)}


def built_in(trials: Trials) -> Any:
    fit = cogfit.fit(trials, "rw", fix={"initial_value": 0}, bounds={"inverse_temperature": BOUNDS[1]})
    return fit.log_likelihood


def hierarchical(trials: Trials) -> Any:
    fit = cogfit.fit(trials, "rw", fix={"initial_value": 0}, bounds={"inverse_temperature": BOUNDS[1]})
    if not fit.hierarchy.converged:
        raise SystemExit("The hierarchy did not converge.")
    return fit.log_likelihood


def on_arrays(q: Any, arm: int, gain: float) -> Any:
    weights = np.exp(gain * (q - q.max()))
    return -np.log(weights[arm] / weights.sum() + 1e-300)


def on_scalars(q: Any, arm: int, gain: float) -> Any:
    return np.logaddexp(0, gain * (q[1 - arm] - q[arm]))


def scipy_loop(surprise: Callable[..., Any], trials: Trials) -> Any:
    """For each participant, L-BFGS-B from five uniform starts on a Python loop over trials."""
    choices, rewards, rng = trials.response, trials.outcomes["reward"], np.random.default_rng(0)

    def loss(x: Any, offsets: Any) -> Any:
        total = 0.0
        for first, stop in pairwise(offsets):
            q = np.zeros(2)
            for row in range(first, stop):
                arm = choices[row]
                total += surprise(q, arm, x[1])
                q[arm] += x[0] * (rewards[row] - q[arm])
        return total

    def best(offsets: Any) -> Any:
        starts = rng.uniform(*np.transpose(BOUNDS), (STARTS, 2))
        return -min(minimize(loss, x, (offsets,), "L-BFGS-B", bounds=BOUNDS).fun for x in starts)

    return [best(trials.offsets[first : stop + 1]) for first, stop in pairwise(trials.episode_offsets)]


def cpm_toolbox(trials: Trials) -> Any:
    """Its compiled RLRW model. Each episode has stimuli of its own, which is how values restart there.

    They start at one over the number of stimuli, not 0, which moves a log-likelihood by under 0.1.
    """
    from cpm.applications.reinforcement_learning import RLRW
    from cpm.optimisation import FminBound, minimise

    episode = np.repeat(np.arange(len(trials.owner)) - trials.episode_offsets[trials.owner], trials.lengths)
    reward, choice = trials.outcomes["reward"], trials.response
    columns = {"ppt": trials.row_owner, "response": choice, "observed": choice}
    frame = pd.DataFrame(columns).assign(
        arm_left=2 * episode + 1, arm_right=2 * episode + 2, reward_left=reward, reward_right=reward
    )
    model = RLRW(frame[frame.ppt == 0], 2 * int(episode.max() + 1), [[0.5, *BOUNDS[0]], [1, *BOUNDS[1]]])
    np.random.seed(0)  # noqa: NPY002
    search = FminBound(
        model=model,
        data=frame.groupby("ppt"),
        number_of_starts=STARTS,
        minimisation=minimise.LogLikelihood.bernoulli,
        ppt_identifier="ppt",
        approx_grad=True,
    )
    with warnings.catch_warnings(action="ignore"):
        search.optimise()
    return [-float(np.squeeze(found["fun"])) for found in search.fit]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    design = cogfit.sample_trials(cogfit.Bandit(), 20, 44)
    trials = cogfit.read_trials(options.data or cogfit.get_model("rw").simulate(design))
    ways: dict[str, Callable[[Trials], Any]] = {
        "cogfit, rw": built_in,
        "cogfit, the user's own class": lambda trials: cogfit.fit(trials, OwnDeltaRule()).log_likelihood,
        "cogfit, rw and its hierarchy": hierarchical,
        "SciPy loop, NumPy softmax": partial(scipy_loop, on_arrays),
        "SciPy loop, tuned to two arms": partial(scipy_loop, on_scalars),
        **({"cpm-toolbox": cpm_toolbox} if find_spec("cpm") else {}),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    found = {name: np.asarray(way(trials)) for name, way in ways.items()}
    for _ in range(options.repeats):
        for name, way in ways.items():
            start = time.perf_counter()
            way(trials)
            seconds[name].append(time.perf_counter() - start)
    best, ours = np.max(list(found.values()), axis=0), statistics.median(seconds["cogfit, rw"])
    print(f"{trials}\n{'':30}{'seconds':>9}{'ratio':>8}{'sum LL':>11}{'optima missed':>15}")
    for name, times in seconds.items():
        median, missed = statistics.median(times), (found[name] < best - 0.2).sum()
        print(f"{name:30}{median:9.3f}{median / ours:8.1f}{found[name].sum():11.2f}{missed:15}")


if __name__ == "__main__":
    main()
