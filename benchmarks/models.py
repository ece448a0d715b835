"""In-process time to fit every model to a small and a large simulated study, and to predict from the fit.

    python benchmarks/models.py

The baseline is one pass of a plain Python loop that scores a delta rule on as many trials: a fit by hand needs
hundreds of those. Every participant has stimuli of their own, so no episode is shared.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cogfit
from cogfit.models import MODELS, applicable_models

SIZES = (10, 100)


def study(paradigm: str, participants: int) -> list[cogfit.Trials]:
    if paradigm == "bandit":
        design = cogfit.sample_trials(cogfit.Bandit(), 20, participants)
        return [cogfit.read_trials(cogfit.get_model("ucb").simulate(design))]
    learning = cogfit.sample_trials(cogfit.Environment(told="ranking"), 20, participants)
    stated = cogfit.sample_trials(cogfit.Environment(4, "both", trials=0, differ=0.5), 20, participants)
    stated = replace(stated, cues=replace(stated.cues, validities=(0.9, 0.8, 0.7, 0.6)))
    agents = (("io", learning), ("wadd", stated))
    return [cogfit.read_trials(cogfit.get_model(name).simulate(design)) for name, design in agents]


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def python_pass(n_rows: int) -> float:
    values, total = [0.0, 0.0], 0.0
    for row in range(n_rows):
        arm = row % 2
        total -= math.log1p(math.exp(values[1 - arm] - values[arm]))
        values[arm] += 0.3 * (row % 3 - values[arm])
    return total


def main() -> None:
    heading = "".join(f"{f'fit, {n} people':>18}" for n in SIZES)
    print(f"{'200 trials a person':20}{heading}{'predict':>10}{'fit in Python passes':>22}")
    for paradigm in ("paired", "bandit"):
        studies = [study(paradigm, participants) for participants in SIZES]
        usable = [applicable_models(trials) for trials in studies[0]]
        baseline = min(timed(python_pass, studies[-1][0].n_rows)[0] for _ in range(5))
        for name in MODELS:
            if (kind := next((i for i, names in enumerate(usable) if name in names), None)) is None:
                continue
            runs = [timed(cogfit.fit, sized[kind], name) for sized in studies]
            predicting = timed(runs[-1][1].predict_choice_probs, studies[-1][kind])[0]
            fitting = "".join(f"{seconds:18.3f}" for seconds, _ in runs)
            print(f"{name:20}{fitting}{predicting:10.3f}{runs[-1][0] / baseline:22.0f}", flush=True)


if __name__ == "__main__":
    main()
