"""Whether the search finds the best fits of models with response rules, for which no reference values exist.

    python -m benchmarks.evolved_optima [MODEL ...]

``COGFIT_DATA`` names the folder of the studies. The rival is SciPy's differential evolution on the same likelihood
and bounds, for one person at a time.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import cogfit
from benchmarks.learning_optima import study
from benchmarks.run import heading, row
from cogfit.core.arrays import Array
from cogfit.fitting.problem import Problem
from cogfit.fitting.scoring import scorers

BOTH, BINARY = ("gershman2018", "reiter2017"), ("reiter2017",)
STUDIES = {
    "hybrid+sticky+bias": BOTH,
    "hybrid+lapse": BOTH,
    "hybrid+sticky+bias+lapse": BOTH,
    "rw+sticky+lapse": BOTH,
    "rw-dual+sticky+lapse": BOTH,
    "rw-decay+sticky+lapse": BOTH,
    "rw+kernel": BOTH,
    "pearce-hall": BOTH,
    "vkf": BINARY,
    "hgf": BINARY,
}
MEMBERS_A_PARAMETER, GENERATIONS, SPREAD = 40, 300, 0.003


def evolved(problem: Problem, position: int) -> float:
    own = problem.of(np.array([position]))
    ((_, scorer),) = scorers(own.model, own.trials, own.jobs, own.space, own.seed)

    def surprise(points: Array) -> Array:
        values = scorer(np.zeros(points.shape[1], dtype=np.intp), own.space.from_cube(points.T))
        return np.minimum(-values, 1e9)

    found = differential_evolution(
        surprise,
        [(0, 1)] * len(own.space.continuous),
        strategy="randtobest1bin",
        maxiter=GENERATIONS,
        popsize=MEMBERS_A_PARAMETER,
        tol=0,
        atol=SPREAD,
        rng=0,
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return -float(found.fun)


def shortfalls(trials: cogfit.Trials, model: str) -> "pd.Series[float]":
    fit = cogfit.fit(trials, model)
    rival = {who: evolved(each, i) for each in fit.problems for i, who in enumerate(each.index)}
    return pd.Series(rival) - fit.log_likelihood


def main(models: list[str]) -> None:
    studies = {name: study(Path(os.environ["COGFIT_DATA"]).resolve(), name) for name in BOTH}
    heading(
        "Optima beside differential evolution",
        f"Each participant's maximum log-likelihood in {' and '.join(BOTH)}, against the rival's.",
        *("Model", "People", "0.1 below", "1 below", "Most below", "0.1 above"),
    )
    for model in models or STUDIES:
        below = pd.concat({name: shortfalls(studies[name], model) for name in STUDIES.get(model, BOTH)})
        counts = [int((below > margin).sum()) for margin in (0.1, 1)]
        most = f"{max(below.max(), 0):.2g} {below.idxmax()}"
        row(f"`{model}`", len(below), *counts, most, int((below < -0.1).sum()))


if __name__ == "__main__":
    main(sys.argv[1:])
