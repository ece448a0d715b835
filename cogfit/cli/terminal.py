"""Printing. Everything passes through here, so that text from a file cannot control the terminal."""

import sys
from collections.abc import Iterable

from cogfit.comparison.display import Displayed
from cogfit.reading.wording import printable
from cogfit.report.folder import ResultsFolder


def show_lines(lines: Iterable[str]) -> None:
    """Print a paragraph, unless it is empty."""
    if text := "\n".join(map(printable, lines)):
        print(text, end="\n\n", flush=True)


def show_result(result: Displayed, folder: ResultsFolder | None) -> None:
    print(result, flush=True)
    if folder:
        print(f"\nResults are in {printable(str(folder.path))}")


def show_error(message: str) -> None:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
