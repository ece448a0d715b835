"""``cogfit describe``: how a file is read, before anything is fitted."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from cogfit.cli.fitting_options import Data
from cogfit.cli.output import records
from cogfit.cli.reading_options import with_reading_options
from cogfit.cli.terminal import show_json, show_lines, show_notes, wants_json
from cogfit.core.errors import CogfitError
from cogfit.models.catalogue import applicable_models
from cogfit.reading.hints import forced_hints
from cogfit.reading.read import read_with_roles
from cogfit.reading.settings import as_toml, settings_of
from cogfit.report.description import as_lines, reading_facts, summary_facts
from cogfit.report.results import run_record
from cogfit.studies.profile_tables import observed_table, profile_sections, profiles_of


@with_reading_options
def describe(
    data: Data,
    reading: dict[str, Any],
    toml: Annotated[
        bool, typer.Option("--toml", help="Print only the spec, to save as design.toml.")
    ] = False,
) -> None:
    """Show how the data are read, what they hold and which models can be fitted."""
    if toml and wants_json():
        raise CogfitError("Give --toml or --json, not both. The JSON document holds the spec too.")
    options = {"data": data, **reading}
    settings = settings_of(reading.pop("spec", None), reading)
    trials, roles = read_with_roles(data, settings, settings_of(None, reading))
    unsettled = [str(finding) for finding in roles.findings]
    doubts = [*trials.reading.assumptions, *forced_hints(trials, roles)]
    spec = as_toml(trials.reading.spec).splitlines()
    if toml:
        show_lines([*(f"# {doubt}" for doubt in [*unsettled, *doubts]), *spec])
        return
    usable, summary = applicable_models(trials), as_lines(summary_facts(trials))
    sections = {
        "Settle this first: no model is fitted until you do": unsettled,
        "How the data were read": as_lines(reading_facts(trials)),
        "What they hold": summary,
        **profile_sections(trials),
        "Notes": list(trials.reading.notes),
        "Check": doubts,
        f"Models that can be fitted{' afterwards' if unsettled else ''}": [", ".join(usable)],
    }
    for title, lines in sections.items():
        if lines:
            show_lines([title, *(f"  {line}" for line in lines)])
    show_notes(["# Save these lines as design.toml, and repeat this reading with --spec design.toml", *spec])
    how = {"paradigm": trials.paradigm.name, **asdict(trials.reading)}
    details = {
        "reading": how,
        "data_sha256": how.pop("sha256"),
        "participants": list(trials.participants),
        "n_episodes": len(trials.lengths),
        "n_trials": trials.n_rows,
        "n_scored": int(trials.scored.sum()),
        "summary": summary,
        "profiles": [row for each in profiles_of(trials) for row in records(observed_table(each, trials))],
        "unsettled": unsettled,
        "check": doubts,
        "applicable_models": usable,
    }
    show_json(run_record("describe", options, details))
