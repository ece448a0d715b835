"""``cogfit compare`` and ``cogfit fit``, which share their flags and all but one step."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cogfit.cli import fitting_options as flags
from cogfit.cli.output import conclude
from cogfit.cli.reading_options import with_reading_options
from cogfit.cli.running_options import SkipFailed
from cogfit.cli.signatures import Command, declaring
from cogfit.cli.terminal import show_notes
from cogfit.comparison.fitted import Fitted
from cogfit.core.errors import CogfitError
from cogfit.core.text import counted
from cogfit.core.trials import Trials
from cogfit.reading import read_trials
from cogfit.reading.covariates import read_covariates
from cogfit.report.description import as_lines, reading_facts
from cogfit.report.event_times import event_times
from cogfit.report.events import model_folders
from cogfit.report.results import save_fits

SELECTION_FLAGS = ("method", "family")
Latents = Annotated[
    bool,
    typer.Option(
        "--latents", help="Write each trial's values, prediction errors and the like to latents.csv."
    ),
]
Ceiling = Annotated[
    bool,
    typer.Option("--ceiling", help="Set each model beside a network that is trained on the same choices."),
]
Events = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=ONSET[:DURATION]",
        help="Write the latents as BIDS events files, timed by these columns. Can be repeated.",
    ),
]
Bids = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE", help="For their names: task=LABEL, ses=COLUMN, run=COLUMN. Can be repeated."
    ),
]


def fitting_command(name: str, analyse: Callable[..., Fitted], summary: str) -> Command:
    """The command that reads trials, calls ``analyse`` with the arguments of `compare`, and reports."""
    selects = "families" in inspect.signature(analyse).parameters
    # Only a comparison has a usual set of models.
    unnamed: Any = None if selects else inspect.Parameter.empty

    @with_reading_options
    def command(
        data: flags.Data,
        models: flags.Models = unnamed,
        out: flags.Out = None,
        evidence: flags.Evidence = "bic",
        method: flags.Method = "variational",
        family: flags.Family = None,
        fix: flags.Fix = None,
        bounds: flags.Bounds = None,
        prior: flags.Prior = None,
        posterior: flags.Posterior = False,
        hierarchical: flags.Hierarchical = False,
        covariates: flags.Covariates = None,
        ceiling: Ceiling = False,
        latents: Latents = False,
        events: Events = None,
        bids: Bids = None,
        seed: flags.Seed = 0,
        skip_failed: SkipFailed = False,
        *,
        reading: dict[str, Any],
    ) -> None:
        options: dict[str, Any] = {
            **flags.what_to_fit(models, evidence, fix, bounds),
            "priors": flags.stated_priors(prior),
            "posterior": posterior,
            "hierarchical": hierarchical,
            "skip_failed": skip_failed,
        }
        if selects:
            options |= {"method": method, "families": flags.named_families(family)}
        files: dict[str, Any] = {
            "latents": latents,
            "events": flags.by_name(events, str, "--events", "outcome=feedback_onset", "kind of event"),
            "bids": flags.by_name(bids, str, "--bids", "run=block", "key"),
        }
        options |= {"ceiling": True} if ceiling else {}
        files = {key: value for key, value in files.items() if value}
        if files and not out:
            raise CogfitError(f"--{next(iter(files))} writes into the results folder. Add --out.")
        trials = read_trials(data, **reading)
        timing = (files.get("events", {}), files.get("bids", {}))
        if times := event_times(trials, *timing) if any(timing) else None:
            model_folders(options["models"] or [])
        known, digests = read_covariates(covariates) if covariates else (None, {})
        folder = flags.checked_folder(out, [*data, *trials.reading.sha256, *digests])
        show_notes(how_read(trials))
        result = analyse(trials, **options, covariates=known, seed=seed)
        asked = {"data": data, "covariates": digests, **options, **reading, **files}
        asked["models"] = options["models"] or list(result.fits)
        conclude(
            result,
            folder,
            lambda to: save_fits(to, result, name, asked, seed, times),
            result.notes,
            result.warnings,
        )

    command.__doc__ = summary
    return declaring(command, [], without=() if selects else SELECTION_FLAGS)


def how_read(trials: Trials) -> list[str]:
    size = f"{counted(len(trials.participants), 'participant')} and {counted(trials.n_rows, trials.row_noun)}"
    lines = [*as_lines(reading_facts(trials)), *trials.reading.notes]
    return [f"Read {size}, {trials.scored.sum():,} of them scored", *(f"  {line}" for line in lines)]
