"""The examples of the README and the manual run as they are written."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

import cogfit
from cogfit.paradigms.paired import custom

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("page", "count"),
    [("README.md", 3), ("docs/commands.md", 5), ("docs/own-model.md", 2), ("docs/inference.md", 3)],
)
def test_the_commands(command, page, count):
    Path("mine.py").write_text(blocks("docs/own-model.md", "python")[0])
    lines = [line.removeprefix("./run ") for line in "".join(blocks(page, "sh")).splitlines()]
    typed = [shlex.split(line)[1:] for line in lines if line.startswith("cogfit ")]
    assert [command(*arguments).status for arguments in typed] == [0] * count


def test_the_wide_table_of_evidence(command):
    Path("wide.csv").write_text(blocks("docs/commands.md", "csv")[0])
    assert command("bms", "wide.csv").status == 0


@pytest.mark.parametrize(
    ("page", "holds"),
    [
        ("README.md", lambda names: names["probabilities"].shape == (6000, 2)),
        ("docs/results.md", lambda names: names["selection"].pxp.sum() == pytest.approx(1)),
        ("docs/models.md", lambda names: len(names["weights"]) == len(names["new_choices"]) == 6000),
        ("docs/inference.md", lambda names: len(names["fit"].posterior.draws) == 12_000),
        ("docs/bandits.md", lambda names: len(names["again"]) == 1800),
        ("docs/ladders.md", lambda names: cogfit.Ladder.load("steep.npz").generator == "steep_world"),
    ],
)
def test_the_python_examples(page, holds, monkeypatch):
    monkeypatch.setattr(custom, "POOL_TRIALS", 10_000)
    monkeypatch.setattr(cogfit, "train_ladder", partial(cogfit.train_ladder, effort=0.01))
    names = {}
    exec(blocks(page, "python")[0], names)
    assert holds(names)


def test_the_example_recovers_the_models_that_simulated_it():
    result = cogfit.compare(cogfit.read_trials("data/example.csv"), ["bmi", "ttb", "ew"])
    assert result.log_evidence.idxmax(axis=1).tolist() == ["ttb"] * 14 + ["bmi"] * 4 + ["ew"] * 2
