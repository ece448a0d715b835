from typing import NamedTuple

import pytest

from cogfit.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line inside the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(command):
    """Runs a command that must be refused, and returns its one message."""

    def run(*arguments):
        status, _, err = command(*arguments)
        assert status == 2
        assert err.count("Error:") == 1
        assert "Traceback" not in err
        return err

    return run
