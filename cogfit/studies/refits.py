"""Simulate people from every model, and fit every model to all of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cogfit.comparison.evidence import CRITERIA
from cogfit.comparison.fitted import Fitted
from cogfit.core.arrays import Array
from cogfit.core.errors import CogfitError
from cogfit.core.progress import Progress, current_progress
from cogfit.core.trials import Trials
from cogfit.fitting import Fit
from cogfit.fitting.labelling import labelled_fit
from cogfit.models.contract import blamed_on
from cogfit.studies.cohorts import batches
from cogfit.studies.simulator import Simulator, new_seed


@dataclass(frozen=True)
class Refits:
    """The arrays are (true models, people, fitted models)."""

    log_evidence: Array
    unconverged: Array
    separated: Array
    estimates: pd.DataFrame
    """``model, person, donor, parameter, true, recovered, at_bound, converged``, under the true model."""


def check_evidence(evidence: str) -> None:
    if evidence not in CRITERIA:
        raise CogfitError(f"This analysis takes the evidence {' or '.join(CRITERIA)}, not '{evidence}'.")


@contextmanager
def reported(description: str, total: int) -> Iterator[Progress]:
    progress = current_progress()
    progress.start(description, total)
    try:
        yield progress
    finally:
        progress.finish()


def refits(
    simulator: Simulator,
    people: int,
    n_scored: int | None,
    evidence: str,
    rng: np.random.Generator,
    progress: Progress,
) -> Refits:
    """``progress`` advances by ``people`` in all."""
    names = list(simulator.fits)
    # Donors take turns, so that no chance surplus of one distorts the result.
    donors = np.stack([np.resize(rng.permutation(simulator.donors[name]), people) for name in names])
    arrays, estimates = [], []
    for batch in batches(people, simulator.rows_each(n_scored) * len(names)):
        # All models' people share one stage, so that a refit computes each distinct episode once.
        stage, _ = simulator.stage(donors[:, batch].ravel(), n_scored, rng)
        places = np.arange(len(stage.participants)).reshape(len(names), -1)
        for name, place, based_on in zip(names, places, donors[:, batch], strict=True):
            stage = simulator.played(name, stage, place, based_on, new_seed(rng))
        fitted = Fitted(
            stage, {name: _refitted(fit, stage) for name, fit in simulator.fits.items()}, evidence
        )
        separated = fitted.by_model("separated")
        found = (fitted.log_evidence.to_numpy(), ~fitted.by_model("converged") & ~separated, separated)
        arrays.append([array[places] for array in found])
        for name, place, based_on in zip(names, places, donors[:, batch], strict=True):
            estimates.append(_estimates(simulator.fits[name], based_on, fitted.fits[name], place, batch))
        progress.advance(len(batch))
    log_evidence, unconverged, separated = (
        np.concatenate(each, axis=1) for each in zip(*arrays, strict=True)
    )
    by_model = [table for first in range(len(names)) for table in estimates[first :: len(names)]]
    return Refits(log_evidence, unconverged, separated, pd.concat(by_model, ignore_index=True))


def _refitted(fit: Fit, stage: Trials) -> Fit:
    present = [i for i, part in enumerate(fit.model.parts) if len(part.members(stage))]
    bound = replace(fit.model, parts=tuple(fit.model.parts[i] for i in present))
    with blamed_on(fit.name):
        return labelled_fit(fit.name, bound, [fit.spaces[i] for i in present], stage, fit.seed, ())


def _estimates(truth: Fit, donors: Array, refit: Fit, places: Array, persons: Array) -> pd.DataFrame:
    row, column = np.nonzero(~refit.fixed.to_numpy(bool)[places])
    names = refit.parameters.columns
    return pd.DataFrame(
        {
            "model": truth.name,
            "person": persons[row] + 1,
            "donor": truth.parameters.index[donors[row]],
            "parameter": names[column].astype(str),
            "true": truth.parameters.reindex(columns=names).to_numpy(float)[donors[row], column],
            "recovered": refit.parameters.to_numpy(float)[places[row], column],
            "at_bound": refit.at_bound.to_numpy(bool)[places[row], column],
            "converged": refit.converged.to_numpy(bool)[places[row]],
        }
    )


class Doubts:
    """Counts, for each model, the fits to simulated people that cannot be trusted."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._n_fits = names, 0
        self._unconverged: Counter[str] = Counter()
        self._separated: Counter[str] = Counter()

    def add(self, found: Refits) -> None:
        self._n_fits += found.unconverged[..., 0].size
        for counts, flags in ((self._unconverged, found.unconverged), (self._separated, found.separated)):
            counts.update(dict(zip(self._names, flags.sum(axis=(0, 1)).tolist(), strict=True)))

    @property
    def unconverged(self) -> Mapping[str, int]:
        return dict(self._unconverged)

    @property
    def warnings(self) -> tuple[str, ...]:
        problems = {
            "the search did not converge": self._unconverged,
            "the choices are separated, so the estimates are arbitrary,": self._separated,
        }
        return tuple(
            f"{name}: {problem} for {count:,} of {self._n_fits:,} simulated people. They are kept in the tables."
            for problem, counts in problems.items()
            for name, count in counts.items()
            if count
        )
