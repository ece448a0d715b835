"""The examples of docs/commands.md and docs/results.md run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def test_the_commands(command):
    Path("wide.csv").write_text(blocks("commands.md", "csv")[0])
    lines = [*"".join(blocks("commands.md", "sh")).splitlines(), "cogfit bms wide.csv"]
    typed = [shlex.split(line)[1:] for line in lines if line.startswith("cogfit ")]
    assert [command(*arguments).status for arguments in typed] == [0] * 4


def test_the_python_example():
    names = {}
    exec(blocks("results.md", "python")[0], names)
    assert names["selection"].pxp.sum() == pytest.approx(1)
