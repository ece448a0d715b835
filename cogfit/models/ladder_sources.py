"""Where ladders come from: shipped with cogfit, cached on this machine, or trained now."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from cogfit.core.progress import Progress, current_progress
from cogfit.core.trials import TOLD
from cogfit.models.bound import checked_seed
from cogfit.networks.cache import cached_ladder
from cogfit.networks.ladder import Ladder
from cogfit.networks.recipe import Recipe
from cogfit.paradigms.paired.custom import TaskFunction, custom_environment
from cogfit.paradigms.paired.environment import Environment

SHIPPED_FOLDER = Path(__file__).with_name("ladders")


class Shipped(NamedTuple):
    file: str
    effort: float


SHIPPED = {
    **{Environment(told=told): Shipped(f"4-cues-{told}.npz", 5) for told in TOLD},
    **{Environment(cues=cues): Shipped(f"{cues}-cues-nothing.npz", 1) for cues in (2, 3)},
    **{
        Environment(cues, "both", trials=0, differ=0.5): Shipped(f"{cues}-binary-cues-no-feedback.npz", 1)
        for cues in (3, 4, 6)
    },
}


def train_ladder(
    environment: Environment | TaskFunction,
    *,
    effort: float = 1.0,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Ladder:
    """Meta-train the networks of one environment, from guessing to beta = 0.

    Parameters
    ----------
    environment
        An `Environment`, or a function of a NumPy generator that returns one task: its (trials, cues)
        differences, A minus B, and (trials,) booleans that say whether A won.
    effort
        Multiplies the number of training steps.
    """
    checked_seed(seed)
    if isinstance(environment, Environment):
        summary, tasks, generator = environment, environment.draw, None
    else:
        summary, tasks = custom_environment(environment, seed)  # type: ignore[assignment]
        generator = getattr(environment, "__name__", type(environment).__name__)
    recipe = Recipe.for_environment(summary, effort)

    from cogfit.training.trainer import train

    return train(summary, tasks, recipe, seed, device, progress or current_progress(), generator)


@cache
def _shipped(environment: Environment) -> Ladder:
    return Ladder.load(SHIPPED_FOLDER / SHIPPED[environment].file)


def ladder_for(environment: Environment) -> tuple[Ladder, str]:
    """The ladder that ``bmi`` uses in this environment, and a word on where it came from."""
    if environment in SHIPPED:
        return _shipped(environment), "shipped"
    recipe = Recipe.for_environment(environment)
    return cached_ladder(environment, recipe, 0, lambda: train_ladder(environment)), "locally trained"
