"""Tasks drawn by a function of the user's own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.paradigms.paired.environment import Environment, Tasks, TaskSource
from cogfit.paradigms.paired.matching import summarised

TaskFunction = Callable[[np.random.Generator], tuple[Any, Any]]
"""Returns one task: (trials, cues) differences, A minus B, and (trials,) flags for whether A won."""

POOL_TRIALS = 1_000_000
"""Batches come from a pool of this many trials, which bounds the calls of a slow function."""


def custom_environment(draw_task: TaskFunction, seed: int) -> tuple[Environment, TaskSource]:
    """A rounded summary of the function's tasks, and a source of batches of them."""
    rng = np.random.default_rng(seed)
    n_trials, n_cues, _ = drawn_tasks(draw_task, rng, 2)[0].shape
    Environment(cues=n_cues, trials=n_trials)  # Refuses a design past the limits before the long draw.
    cues, a_wins = drawn_tasks(draw_task, rng, POOL_TRIALS // max(n_trials, 10))

    def tasks(rng: np.random.Generator, n_tasks: int, n_probes: int) -> Tasks:
        # Nothing is known of the trials' order, so each state is probed with its own next trial only.
        picked = rng.integers(cues.shape[-1], size=n_tasks)
        side = rng.choice([-1, 1], size=n_tasks)
        drawn, won = cues[..., picked] * side, a_wins[:, picked] ^ (side < 0)
        return Tasks(drawn, won, (drawn * np.where(won, 1, -1)[:, None])[:, None])

    sample = cues[..., :1000].transpose(1, 0, 2).reshape(n_cues, -1)
    return summarised(sample, told="nothing", trials=n_trials, noise=Environment.noise), tasks


def drawn_tasks(draw_task: TaskFunction, rng: np.random.Generator, n_tasks: int) -> tuple[Array, Array]:
    """(trials, cues, tasks) differences and (trials, tasks) flags for whether A won."""
    first = _checked(draw_task(rng), None)
    tasks = [first, *(_checked(draw_task(rng), first[0].shape) for _ in range(n_tasks - 1))]
    return np.stack([cues for cues, _ in tasks], axis=-1), np.stack([a_wins for _, a_wins in tasks], axis=-1)


def _checked(task: Any, shape: tuple[int, ...] | None) -> tuple[Array, Array]:
    demand = "A task function must return (trials, cues) differences and (trials,) flags for whether A won"
    try:
        cues, a_wins = (np.asarray(part, dtype=float) for part in task)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{demand}.") from error
    if cues.ndim != 2 or a_wins.shape != cues.shape[:1] or len(cues) < 2:
        raise ModelError(f"{demand}, for two trials or more. It returned {cues.shape} and {a_wins.shape}.")
    if cues.shape != (shape or cues.shape):
        raise ModelError(f"Every task must have the same trials and cues; found {shape} and {cues.shape}.")
    if not np.isfinite(cues).all() or not ((a_wins == 0) | (a_wins == 1)).all():
        raise ModelError(f"{demand}: finite numbers, and True or False.")
    return cues, a_wins == 1
