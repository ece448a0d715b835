"""What a model can tell a fit, to make it quicker or safer."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.protocol import State, Stimulus
from cogfit.core.trials import Design, Trials

Starts = tuple[Array, dict[str, Array]]
"""(n,) jobs, and the continuous parameters from which to climb."""


@dataclass(frozen=True)
class ClosedForm:
    """One parameter's maximum-likelihood values, each of shape (participants,)."""

    values: Array
    identified: Array
    """False where no trial of the participant depends on the parameter, which is then not charged."""


@dataclass(frozen=True, eq=False)
class Hints:
    """``docs/development.md`` says when each is worth giving."""

    closed_form: Callable[[Trials], Mapping[str, ClosedForm]] | None = None
    """Maximum likelihood under the default bounds."""
    peaks: Callable[
        [Trials, Array, Mapping[str, Array], Mapping[str, tuple[float, float]]], Starts | None
    ] = lambda trials, who, held, bounds: None
    """In place of the screen, a start near every peak that may be a job's highest.

    It is given each job's participant and held values, and the bounds of the searched parameters, those of rules
    and terms included. It returns None for any that it does not cover.
    """
    jumps_with: str = ""
    """A positive parameter with which the likelihood jumps, so that it must be tried at very many values."""
    regression_weights: tuple[str, ...] = ()
    """The weights, if a `Staged` model's response is a regression on its assessment."""
    steep: bool = False
    """Whether a high gain gives the likelihood steps. The search then looks closer, at fewer starts."""
    starts: int = 0
    """If given, maximum likelihood climbs from this many, as parameters that multiply each other need."""
    neutral: Mapping[str, float] = field(default_factory=dict)
    """Values that together make it a simpler model, whose best fit is then a start."""
    ordered: tuple[str, ...] = ()
    """Parameters that never decrease in this order. The search and the prior respect that."""
    sensitive_to: tuple[str, ...] = ()
    """Settings at ten times whose value a verdict must hold as well."""
    binding_key: Callable[[Design], Hashable] = lambda design: None
    """Groups of participants whose designs give different keys are bound separately."""
    design_kinds: Callable[[Design], Array] | None = None
    """(participants,) numbers. People who differ in them have their keys compared too, as groups do."""
    check_responses: Callable[[Trials], None] = lambda trials: None
    """Refuses responses that cannot be what the model predicts. Only a fit asks."""
    values: Callable[[State, Stimulus], Array] | None = None
    """The (options, lanes) values that it has learned, on which the boundary of ``+ddm`` can depend."""
    trains: bool = False
    """Whether ``bind`` may take minutes, so that everything else is checked first."""
    rungs: Callable[[], pd.DataFrame | None] = lambda: None
    """A ladder's table: ``resources``, ``beta``, ``description_length``, its loss and each rung's ``strategy``."""
    coarse: Callable[[], Any] | None = None
    """The model with fewer draws, with which a fit searches."""
    effective_draws: Callable[[Trials, Array, Mapping[str, Array], int], Array] | None = None
    """(participants,): the lowest effective sample size on any trial, if the model weights its draws."""


def per_participant(trials: Trials, values: Array, cell: Array, n_cells: int) -> Array:
    """(cells, participants): the sums of (rows,) values over scored rows. Cell -1 is left out."""
    counted, n = trials.scored & (cell >= 0), len(trials.participants)
    return np.bincount(cell[counted] * n + trials.row_owner[counted], values[counted], n_cells * n).reshape(
        -1, n
    )
