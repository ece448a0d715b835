"""A result as one HTML page that needs no other file, no network and no script."""

import base64
import re
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib import style as matplotlib_style
from matplotlib.figure import Figure

from cogfit.comparison.fitted import Fitted
from cogfit.core.files import checked_target, written_atomically
from cogfit.core.text import printable
from cogfit.fitting import Fit
from cogfit.reading.settings import as_toml
from cogfit.report.bibliography import bibtex, typeset
from cogfit.report.contents import Block, Result, Table, as_read, contents_of
from cogfit.report.description import reading_facts, summary_facts
from cogfit.report.figures.layout import Sheet
from cogfit.report.figures.output import svg
from cogfit.report.figures.profiles import unsimulated
from cogfit.report.figures.sheets import sheets
from cogfit.report.figures.style import SIZES
from cogfit.report.findings import results_paragraphs
from cogfit.report.methods import Methods
from cogfit.report.tables import cells_of, latex, markdown
from cogfit.report.words import glossary

MOST_ROWS, MOST_FOLDED_ROWS, MOST_FILES = 200, 1000, 20
PIXELS = 104
"""To an inch of a figure on the screen."""
# A browser that lacks Matplotlib's font takes the next, which is narrower.
FONTS = {"font.sans-serif": ["DejaVu Sans", "Arial"]}


def write_report(result: Any, path: str | PathLike[str]) -> None:
    with written_atomically(checked_target(path, (".html", ".htm"), "a report")) as file:
        file.write(report_html(result).encode())


def report_html(result: Fit | Result, command: str | None = None) -> str:
    """The page. ``command`` is the command line that repeats the run, if there is one."""
    if isinstance(result, Fit):
        result = Fitted(result.trials, {result.name: result}, "bic")
    contents, figures = contents_of(result), sheets(result)
    table_numbers, figure_numbers = count(1), count(1)

    def prepared(block: Block) -> list[dict[str, Any]]:
        if isinstance(block, str):
            return [{"type": "text", "text": block}]
        if isinstance(block, Table):
            return [{**_table(block), "number": next(table_numbers)}]
        parts = [kind for kind in figures if kind.partition("-")[0] == block.kind]
        return [{**_figure(kind, figures[kind]), "number": next(figure_numbers)} for kind in parts]

    sections = {
        title: [part for block in blocks for part in prepared(block)]
        for title, blocks in contents.sections.items()
    }
    methods = Methods(result)
    results = (
        results_paragraphs(result) if isinstance(result, Fitted) else [f"{contents.finding} {contents.limit}"]
    )
    environment = Environment(
        loader=PackageLoader("cogfit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    return environment.get_template("page.html").render(
        contents=contents,
        models=list(result.fits if isinstance(result, Fitted) else result.models),
        warnings=list(dict.fromkeys([*result.warnings, *contents.advice])),
        assumptions=trials.reading.assumptions if (trials := as_read(result)) else (),
        sections={title: blocks for title, blocks in sections.items() if blocks},
        reading=_reading(result),
        notes=[*result.notes, *(unsimulated(result) if isinstance(result, Fitted) else ())],
        glossary=glossary(result.fits if isinstance(result, Fitted) else result.simulator.fits),
        methods=methods.paragraphs,
        results=results,
        references=list(map(typeset, methods.works)),
        bibtex=_encoded(bibtex(methods.works)),
        command=command,
    )


def _table(table: Table) -> dict[str, Any]:
    most = MOST_FOLDED_ROWS if table.folded else MOST_ROWS
    cells, caption = cells_of(table.frame[:most]), printable(table.caption)
    if len(table.frame) > most:
        caption += (
            f" These are the first {most:,} of {len(table.frame):,} rows; see {table.source} for the rest."
        )
    sources = {} if table.folded else {"LaTeX": latex(cells, caption), "Markdown": markdown(cells, caption)}
    return {
        "type": "table",
        "caption": caption,
        "cells": cells,
        "folded": table.folded,
        "sources": {name: escape(text) for name, text in sources.items()},
    }


def _figure(kind: str, sheet: Sheet) -> dict[str, Any]:
    # The user's own Matplotlib settings must not change a result file.
    with matplotlib_style.context(["default", SIZES, FONTS]):
        file = svg(sheet.drawn(Figure(sheet.size)))
    return {
        "type": "figure",
        "kind": kind,
        "caption": sheet.caption,
        "pixels": round(sheet.width * PIXELS),
        "svg": Markup(_inline(file, kind)),
        "file": _encoded(file),
    }


def _encoded(text: str) -> Markup:
    return Markup(base64.b64encode(text.encode()).decode())


def _inline(file: str, kind: str) -> str:
    """An SVG file as an element whose ids are its own. Only tags are changed, never the text between them."""

    def tag(match: re.Match[str]) -> str:
        text = re.sub(r' id="[a-z][\w.]*_\d+"| id="matplotlib[^"]*"| xmlns(:\w+)?="[^"]*"', "", match[0])
        return re.sub(r'( id="|url\(#|href="#)', rf"\1{kind}-", text)

    return re.sub(r"<[^<>]+>", tag, file[file.index("<svg") :])


def _reading(result: Result) -> dict[str, Any] | None:
    if (trials := as_read(result)) is None:
        return None
    # A page gets shared, and a path says who ran it and where.
    files = [(Path(path).name, digest) for path, digest in trials.reading.sha256.items()]
    return {
        "roles": reading_facts(trials),
        # A list has no responses to sum up.
        "summary": summary_facts(trials) if result.trials else [],
        "notes": trials.reading.notes,
        "files": files[:MOST_FILES],
        "more_files": max(len(files) - MOST_FILES, 0),
        "spec": escape(as_toml(trials.reading.spec)),
    }
