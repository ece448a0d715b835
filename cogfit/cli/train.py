"""``cogfit train``: meta-train a ladder and write it to a file."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from cogfit.cli.reading_options import with_reading_options
from cogfit.cli.terminal import show_lines
from cogfit.core.errors import CogfitError, ModelError
from cogfit.models.ladder_sources import SHIPPED, train_ladder
from cogfit.models.paired.meta import environment_of
from cogfit.models.user_file import load_user_function
from cogfit.networks.ladder import Ladder
from cogfit.paradigms.paired.environment import Environment
from cogfit.reading import read_trials


def _described(help: str) -> Any:
    return typer.Option(
        help=help, rich_help_panel="Describing an environment, with --told", show_default=False
    )


@with_reading_options
def train(
    out: Annotated[Path, typer.Option(help="The ladder file to write; with --shipped, a folder.")],
    data: Annotated[list[str] | None, typer.Argument(help="A study whose environment to match.")] = None,
    tasks: Annotated[
        str | None, typer.Option(metavar="FILE.py:FUNCTION", help="Draws your own tasks.")
    ] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Retrain the ladders that come with cogfit.")
    ] = False,
    effort: Annotated[float | None, typer.Option(help="Multiplies the training steps; 1 by default.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same ladder.")] = 0,
    device: Annotated[str, typer.Option(help="A torch device.")] = "cpu",
    n_cues: Annotated[int | None, _described("The number of cues; 4 by default.")] = None,
    n_trials: Annotated[int | None, _described("Trials with feedback in a task; 10 by default.")] = None,
    noise: Annotated[float | None, _described("The outcome noise; 0.1 by default.")] = None,
    differ: Annotated[float | None, _described("Makes cues binary, with this chance of differing.")] = None,
    correlation: Annotated[float | None, _described("The mean correlation between cues.")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Meta-train a ladder for a study, a described environment or your own tasks. Use it as bmi=FILE."""
    described = {
        "cues": n_cues,
        "trials": n_trials,
        "noise": noise,
        "differ": differ,
        "correlation": correlation,
    }
    if not data:
        described["told"] = reading.pop("told", None)
    given: dict[str, Any] = {key: value for key, value in described.items() if value is not None}
    if sum(map(bool, (data, tasks, shipped, given))) > 1 or (reading and not data):
        raise CogfitError(
            "Give one source of tasks: a data file with its reading flags, --tasks, --shipped, "
            "or a description such as --n-cues 6 --told ranking."
        )
    jobs: list[tuple[Any, Path, float]]
    if shipped:
        out.mkdir(parents=True, exist_ok=True)
        jobs = [(environment, out / entry.file, entry.effort) for environment, entry in SHIPPED.items()]
    elif data:
        jobs = [(environment_of(read_trials(data, **reading)), out, 1.0)]
    else:
        jobs = [(load_user_function(tasks) if tasks else Environment(**given), out, 1.0)]
    for _, path, _ in jobs:
        _check_destination(path)
    for environment, path, usual in jobs:
        ladder = train_ladder(
            environment, effort=usual if effort is None else effort, seed=seed, device=device
        )
        ladder.save(path)
        show_lines([*repr(ladder).splitlines(), f"Written to {path}"])


def _check_destination(path: Path) -> None:
    """Before minutes of training, and so that nothing but an earlier ladder is ever replaced."""
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise CogfitError(f"Cannot write {path}: {path.parent} is not a folder that you can write to.")
    if path.exists():
        try:
            Ladder.load(path)
        except ModelError as error:
            raise CogfitError(f"{path} exists and is not a ladder. Choose another --out.") from error
