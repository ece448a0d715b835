"""Meta-learned inference, with and without a bound on its description length (thesis section 4.3.4)."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.params import Param
from cogfit.core.protocol import State, Stimulus, Trial, Values
from cogfit.core.responses import probit
from cogfit.core.trials import Design
from cogfit.models.ladder_sources import ladder_for
from cogfit.models.paired.common import FeedbackLearner
from cogfit.networks.cell import NUMPY, cue_weights, gru_step, lead, observation
from cogfit.networks.ensemble import draws_for, mirrored_draws
from cogfit.networks.ladder import Ladder
from cogfit.paradigms.generated import rounded_up
from cogfit.paradigms.paired.environment import Environment
from cogfit.paradigms.paired.matching import is_binary, matched_environment, trials_with_feedback
from cogfit.paradigms.paired.outcome_rule import outcome_rule

MOST_DRAWS, FEWEST_DRAWS, COARSE_SHARE = 2048, 256, 16
FEWEST_RUNGS = 5
ROWS_AT_MOST_DRAWS = 600
"""Beyond this many distinct trials the draws fall in proportion, to keep a large study quick."""

_draws_of = lru_cache(maxsize=4)(mirrored_draws)


class MetaLearner(FeedbackLearner):
    """Meta-learned inference: a recurrent network trained to learn the study's kind of task."""

    name = "mi"
    trains = True
    needs_feedback = False
    binary: bool | None = None
    """Whether the cues of the study that it was bound to are."""

    def __init__(self, ladder: Ladder | None = None) -> None:
        """With a ``ladder``, use that one instead of the one that matches the study."""
        self.ladder = ladder

    def check(self, design: Design) -> None:
        super().check(design)
        if self.ladder is None:
            if not design.feedback.any() and outcome_rule(design).told not in ("direction", "both"):
                raise ModelError(f"{self} needs feedback, --validities, --weights or --told direction.")
            matched_environment(design)
            return
        trained, cues = self._trained_on, design.stimuli["cues"]
        if trained.cues != len(cues):
            raise ModelError(
                f"The ladder of {self} is for {trained.cues} cues, and these data have {len(cues)}."
            )
        if trials_with_feedback(design) > trained.trials:
            raise ModelError(
                f"The ladder of {self} was trained on {trained.trials} trials with feedback a task, and these "
                f"data have {trials_with_feedback(design)}. Train one that matches with 'cogfit train DATA'."
            )
        if (
            self.binary is not None
            and self.binary != is_binary(cues)
            and (self.binary or design.n_rows >= 20)
        ):
            kinds = ("binary", "continuous") if self.binary else ("continuous", "binary")
            raise ModelError(f"{self} was fitted to {kinds[0]} cues, and these are {kinds[1]}.")

    def bind(self, design: Design) -> Self:
        bound, matched = super().bind(design), matched_environment(design)
        ladder, origin = (self.ladder, "given") if self.ladder else ladder_for(matched)
        bound = bound.with_(ladder=ladder, binary=matched.differ is not None)
        trained = bound._trained_on
        if ladder.generator:
            # A user's own world has its cues in the file's order and direction, and no stated outcome rule.
            plain = replace(bound.bound_rule, order=tuple(range(trained.cues)), signs=(1,) * trained.cues)
            bound = bound.with_(rule=plain, notes=(), warnings=())
        note = f"{self} uses the {origin} ladder for: {ladder.generator or trained}{ladder.identity}."
        differing = [name for name, value in asdict(matched).items() if value != getattr(trained, name)]
        if ladder.generator:
            differing = [name for name in differing if name not in ("told", "noise")]
        warning = (
            f"The ladder of {self} differs in {', '.join(differing)} from what matches these data: {matched}."
        )
        return bound.with_(
            notes=(*bound.notes, note), warnings=(*bound.warnings, *[warning] * bool(differing))
        )

    def binding_key(self, design: Design) -> Hashable:
        length, binary = rounded_up(trials_with_feedback(design)), is_binary(design.stimuli["cues"])
        return super().binding_key(design), outcome_rule(design).noise, length, binary

    @property
    def bound_ladder(self) -> Ladder:
        if self.ladder is None:
            raise ModelError(f"{self} must be bound to a study first.")
        return self.ladder

    @property
    def _trained_on(self) -> Environment:
        if not isinstance(environment := self.bound_ladder.environment, Environment):
            raise ModelError(f"{self} needs a ladder that was trained on paired comparisons.")
        return environment

    def _beta(self, p: Values) -> float:
        return self.bound_ladder.betas[-1]

    def _weights(self, p: Values, trial: Stimulus) -> Mapping[str, Array]:
        network = self.bound_ladder.at(self._beta(p))[0]
        return _draws_of(network, draws_for(network, self.draws), trial.seed)

    def start(self, p: Values, trial: Stimulus) -> State:
        weights = self._weights(p, trial)
        shape = (len(weights["input"]), len(weights["initial"]), trial.lanes)
        return {"hidden": np.broadcast_to(weights["initial"], shape)}

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        mean, variance = cue_weights(NUMPY, self._weights(p, trial), state["hidden"])
        cues = self.cues(trial).astype(np.float32, order="C")
        return np.asarray(probit(lead(mean, variance, cues, self._trained_on.noise)).mean(axis=1))

    def update(self, p: Values, state: State, trial: Trial) -> State:
        seen = observation(self.cues(trial), trial.outcome == 0)
        return {"hidden": gru_step(NUMPY, self._weights(p, trial), state["hidden"], seen)}

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        mean, _ = cue_weights(NUMPY, self._weights(p, trial), state["hidden"])
        return {"weight": self.bound_rule.in_file_order(mean.mean(axis=0, dtype=np.float64))}


class BoundedMetaLearner(MetaLearner):
    """Bounded meta-learned inference: the same under a limit on its complexity, from guessing to mi."""

    name = "bmi"
    params: Mapping[str, Param] = {"beta": Param.discrete([np.inf, 0.0], default=0.0)}
    draws = MOST_DRAWS

    def bind(self, design: Design) -> Self:
        bound = super().bind(design)
        betas = bound.bound_ladder.betas
        if len(betas) < FEWEST_RUNGS:
            thin = f"The ladder of {self} has only {len(betas)} rungs. Train it with more --effort."
            bound = bound.with_(warnings=(*bound.warnings, thin))
        # A step costs about as much for one episode as for eight.
        distinct_rows = max(design.lengths[np.unique(design.first_alike)].sum(), 8 * design.lengths.max())
        draws = int(np.clip(MOST_DRAWS * ROWS_AT_MOST_DRAWS / distinct_rows, FEWEST_DRAWS, MOST_DRAWS))
        return bound.with_(
            params={"beta": Param.discrete(betas, default=betas[len(betas) // 2])}, draws=draws
        )

    def _beta(self, p: Values) -> float:
        return float(p.beta[0])

    def coarse(self) -> Self:
        return self.with_(draws=self.draws // COARSE_SHARE)

    def level_facts(self) -> pd.DataFrame:
        return self.bound_ladder.table()[["beta", "description_length"]]
