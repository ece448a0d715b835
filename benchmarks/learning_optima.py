"""Whether the search finds the best known fits of the standard learning tasks.

    python -m benchmarks.learning_optima [MODEL ...]

``COGFIT_DATA`` names the folder of the studies. Beside it, ``reference/learning/best_fits.csv`` holds the highest
log-likelihoods that 36 to 180 quasi-Newton starts a person found under the same bounds.
"""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import cogfit
from benchmarks.run import heading, row

READINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "ahn2014": ("ahn2014", {"choice": "deck", "derive": "reward = gain + loss"}),
    "zorowitz2023": (
        "zorowitz2023/pgng.csv",
        {
            "choice": "choice",
            "options": "1,0",
            "stimulus": "stimulus",
            "episode": "block",
            "derive": "reward = where(outcome == 10, 1, where(outcome == -10, -1, 0))",
        },
    ),
    "collins2012": (
        "collins2012/trials.csv",
        {
            "participant": "subno",
            "episode": "block",
            "trial": "time",
            "stimulus": "stimseq",
            "reward": "rew",
            "where": "rt > 0.15",
        },
    ),
    "gershman2018": ("gershman2018/data2.csv", {}),
    "reiter2017": ("reiter2017/*.dat", {"choice": "A", "reward": "R", "where": "not missing(A)"}),
    **{
        f"hbayesdm/{task}": (f"hbayesdm/{task}_exampleData.txt", {})
        for task in ("igt", "gng", "pst", "prl", "hgf_ibrb")
    },
}
"""Missed trials are removed, as they were for the reference values."""


class Known(NamedTuple):
    """A model under the bounds of its best known fits."""

    data: str
    listed_as: str
    model: str
    bounds: Mapping[str, tuple[float, float]] = {}


KNOWN = (
    Known("ahn2014", "orl", "orl"),
    Known("ahn2014", "pvl_delta", "pvl-delta"),
    Known("zorowitz2023", "gng_m3", "gng+lapse", {"sensitivity": (0, 50)}),
    Known("hbayesdm/pst", "pairs_gainloss", "rw-dual+initial_value=0", {"inverse_temperature": (0, 10)}),
    Known("collins2012", "rlwm", "rlwm"),
    Known("reiter2017", "fictitious", "rw-fictive", {"inverse_temperature": (0, 10)}),
    Known("reiter2017", "hidden_state", "hidden-state", {"inverse_temperature": (0, 20)}),
)


def study(folder: Path, name: str, **more: Any) -> cogfit.Trials:
    files, keywords = READINGS[name]
    return cogfit.read_trials(folder / files, spec=keywords, **more)


def shortfalls(folder: Path, known: Known, trials: cogfit.Trials) -> pd.DataFrame:
    """How far each participant's fit lies below the best known, and below Collins's own for her study."""
    found = cogfit.fit(trials, known.model, bounds=known.bounds).log_likelihood
    best = pd.read_csv(folder.parent / "reference/learning/best_fits.csv", dtype={"participant": str})
    best = best[(best.data == known.data) & (best.model == known.listed_as)]
    rivals = {"best known": best.set_index("participant").loglik}
    for published in (folder / known.data).glob("published_*_fits.csv"):
        rivals["published"] = pd.read_csv(published, dtype={"subno": str}).set_index("subno").loglik
    return pd.DataFrame({name: values.loc[found.index] - found for name, values in rivals.items()})


def main(models: list[str]) -> None:
    folder = Path(os.environ["COGFIT_DATA"]).resolve()
    heading(
        "Optima of the learning tasks",
        "Each participant's maximum log-likelihood against the best known, and the processor time of the fit.",
        *(
            "Study",
            "Model",
            "Against",
            "People",
            "0.1 below",
            "1 below",
            "Most below",
            "0.01 above",
            "Seconds",
        ),
    )
    for known in (known for known in KNOWN if not models or known.model in models):
        trials, start = study(folder, known.data), time.process_time()
        table, seconds = shortfalls(folder, known, trials), time.process_time() - start
        for rival, below in table.items():
            counts = [int((below > margin).sum()) for margin in (0.1, 1)]
            most = f"{max(below.max(), 0):.2g} ({below.idxmax()})"
            row(
                known.data,
                f"`{known.model}`",
                str(rival),
                len(below),
                *counts,
                most,
                int((below < -0.01).sum()),
                seconds,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
