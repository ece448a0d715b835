"""``cogfit bms``: group selection on evidence from any source."""

from typing import Annotated

import typer

from cogfit.cli.fitting_options import Out, checked_folder, model_names
from cogfit.cli.terminal import WarnOnce, show_lines, show_result
from cogfit.comparison.selection import select
from cogfit.reading.wording import counted
from cogfit.report.evidence_file import read_evidence
from cogfit.report.results import save_selection


def bms(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="evidence.csv, or an id column and one column a model.")
    ],
    kind: Annotated[
        str, typer.Option("--input", metavar="KIND", help="What the values are: log_evidence, bic or aic.")
    ] = "log_evidence",
    models: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Compare only these.")] = None,
    participant: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of ids; none if there is none.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="point or comma, where 1,234 could be either.")
    ] = None,
    out: Out = None,
) -> None:
    """Find the most common model, from each participant's evidence."""
    names = model_names(models) if models else []
    source = read_evidence(file, kind, participant=participant, models=names, sheet=sheet, decimal=decimal)
    folder = checked_folder(out, source.sha256)
    ids = f"ids from '{source.id_column}'" if source.id_column else "no ids"
    n_participants, n_models = source.log_evidence.shape
    show_lines([f"Read {kind} of {n_models} models for {counted(n_participants, 'participant')} ({ids})."])
    selection = select(source.log_evidence)
    if folder:
        options = {
            "input": kind,
            "models": names,
            "participant": participant,
            "sheet": sheet,
            "decimal": decimal,
        }
        save_selection(folder, selection, source, {"data": [file], **options})
    for warning in (*source.warnings, *selection.warnings):
        WarnOnce().warn(warning)
    show_result(selection, folder)
