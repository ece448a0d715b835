"""Printing. Everything passes through here, so that text from a file cannot control the terminal."""

import sys
from collections.abc import Iterable

from cogfit.comparison.display import Displayed
from cogfit.core.progress import TerminalProgress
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


class WarnOnce(TerminalProgress):
    """Shows each warning once, whether it comes before the fit, with the result, or both."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def warn(self, message: str) -> None:
        if message not in self._shown:
            self._shown.add(message)
            super().warn(message)
