"""How long work reports on itself."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress as Bar


class Progress(Protocol):
    """Receives the stages of a long job, and warnings that should not wait for its end."""

    def start(self, description: str, total: int) -> None: ...

    def advance(self, steps: int) -> None: ...

    def finish(self) -> None: ...

    def warn(self, message: str) -> None: ...


class TerminalProgress:
    """A bar with a time estimate on standard error. When that is piped, only the description is written."""

    def __init__(self) -> None:
        self._bar: Bar | None = None
        self._shown: set[str] = set()

    def start(self, description: str, total: int) -> None:
        from rich import progress
        from rich.console import Console

        _say(description)
        console = Console(stderr=True)
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            disable=not (console.is_terminal or console.is_jupyter),
            refresh_per_second=2,
        )
        self._bar.add_task(description, total=total)
        self._bar.start()

    def advance(self, steps: int) -> None:
        if self._bar is not None:
            self._bar.advance(self._bar.task_ids[0], steps)

    def finish(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def warn(self, message: str) -> None:
        if message not in self._shown:
            self._shown.add(message)
            _say(f"Warning: {message}")


def _say(text: str) -> None:
    print(
        "".join(character if character.isprintable() else "?" for character in text),
        file=sys.stderr,
        flush=True,
    )


_RECEIVER: ContextVar[Progress | None] = ContextVar("progress", default=None)


def current_progress() -> Progress:
    """Where work reports to. It travels out of band, so that users' ``bind`` methods need not pass it on."""
    return _RECEIVER.get() or TerminalProgress()


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    token = _RECEIVER.set(progress or current_progress())
    try:
        yield
    finally:
        _RECEIVER.reset(token)
