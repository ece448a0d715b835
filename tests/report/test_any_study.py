"""The report needs nothing of a paradigm but its name, and takes names with terms and levels as they are."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import report_samples as samples

import cogfit
from cogfit import Model, Paradigm, Param
from cogfit.core.responses import NUMBER
from cogfit.report.command import repeating_command
from cogfit.report.description import summary_facts
from cogfit.report.figures.style import wrapped
from cogfit.report.folder import ResultsFolder
from cogfit.report.methods import Methods
from cogfit.report.results import save_fits

NAMES = ["rw+learning_rate~condition", "ddm+drift@theta", "hybrid+value_weight=0"]
LEVEL = "learning_rate[high]"
COUNTS = [3, 9, 14, 19]


class Bare(Paradigm):
    name = "bare"


class Rating(Paradigm):
    name = "rating"
    response = NUMBER


class Levelled(Model):
    paradigm = "bare"
    params = {LEVEL: Param.rate()}

    def predict(self, p, state, trial):
        return np.stack([getattr(p, LEVEL), 1 - getattr(p, LEVEL)])


def stripped(frame, paradigm):
    return replace(cogfit.read_trials(frame), paradigm=paradigm, stimuli={}, outcomes={})


@pytest.fixture(scope="module")
def result():
    trials = stripped(samples.coin_frame(COUNTS), Bare())
    return cogfit.compare(trials, [*(Levelled().with_(name=name) for name in NAMES), "guess"])


def test_a_description_leaves_out_a_performance_that_the_paradigm_lacks(result):
    lines = dict(summary_facts(result.trials))
    assert list(lines)[:4] == ["participants", "episodes", "trials", "side bias"]
    assert lines["side bias"] == "chose 'A' on 56.2% (participants from 15.0% to 95.0%)"


def test_without_a_target_the_curve_counts_the_first_option(result):
    table = cogfit.figures.curve_table(result).query("model == 'ddm+drift@theta'")
    assert table["observed"].mean() == pytest.approx(np.mean(COUNTS) / 20)
    assert table["predicted"].to_numpy() == pytest.approx(np.mean(COUNTS) / 20, abs=1e-4)


def test_numbers_without_a_target_are_shown_themselves(tmp_path):
    frame = samples.regression_frame()
    fit = cogfit.fit(stripped(frame, Rating()), samples.Level().with_(paradigm="rating"))
    table = cogfit.figures.curve_table(fit)
    assert table["observed"].to_numpy() == pytest.approx(frame.groupby("trial")["judgment"].mean())
    assert table["predicted"].to_numpy() == pytest.approx(frame["judgment"].mean(), abs=1e-4)
    assert len(summary_facts(fit.trials)) == 3
    fit.write_report(tmp_path / "report.html")
    assert "the response itself" in samples.Page(tmp_path / "report.html")["curves"]
    checked = cogfit.predictive_check(fit.trials, [samples.Level().with_(paradigm="rating")], simulations=40)
    assert checked.signatures["observed"].tolist() == pytest.approx([frame["judgment"].mean()])


def test_names_with_terms_reach_the_files_and_the_page_unchanged(result, tmp_path):
    options = {"data": ["a.csv"], "models": NAMES, "fix": {LEVEL: 0.5}}
    save_fits(ResultsFolder(tmp_path), result, "compare", options, 0)
    estimates = pd.read_csv(tmp_path / "parameters.csv")
    assert (list(estimates["model"].unique()), set(estimates["parameter"])) == (NAMES, {LEVEL})
    page = samples.Page(tmp_path / "report.html")
    assert page.figures == ["posteriors", "selection", "parameters", "curves"]
    assert LEVEL in page["parameters"]
    for name in NAMES:
        assert name in "".join(page["selection"].split())
        assert f"The model {name} is a model of our own." in page["methods"]
    assert f"we fitted {LEVEL} from 0 to 1." in page["methods"]
    assert "80 responses of 4 participants in a choice task" in page["methods"]
    assert page["command"] == repeating_command("compare", options, 0)
    # Bare brackets would be a pattern of file names, which zsh refuses when none matches.
    assert f"--fix '{LEVEL}=0.5'" in page["command"]
    assert ",".join(NAMES) in shlex.split(page["command"])


def test_a_long_label_breaks_at_its_term_or_level():
    assert wrapped(NAMES[0]) == "rw+learning_rate~\ncondition"
    assert wrapped("inverse_temperature[volatile]") == "inverse_temperature\n[volatile]"
    assert len({wrapped(f"rw+sticky+learning_rate{sign}load+inverse_temperature~drug") for sign in "~@"}) == 2


def test_the_methods_say_what_each_term_does():
    frame = pd.read_csv(samples.DATA / "bandit.csv").query("participant == 'sim01' and episode <= 4")
    trials = cogfit.read_trials(frame.assign(half=frame["episode"] // 3, load=frame["trial"] - 5))
    result = cogfit.compare(trials, ["rw+learning_rate~half+inverse_temperature@load", "guess"])
    _, models, fitting, *_ = Methods(result).paragraphs
    assert (
        "rate had one value for each level of half; the log of the inverse temperature was linear in load"
        in models
    )
    assert "we fitted the learning rate [0] and the learning rate [1] from 0 to 1" in fitting


@pytest.mark.parametrize(
    ("analysis", "sizes", "figures"),
    [
        (cogfit.recover, {"people": 4}, ["confusion", "parameters"]),
        (cogfit.predictive_check, {"simulations": 40}, ["curves", "signatures", "episodes"]),
    ],
)
def test_simulations_are_reported_too(result, analysis, sizes, figures, tmp_path):
    made = analysis(result.trials, [Levelled().with_(name=NAMES[0]), "guess"], **sizes)
    made.write_report(tmp_path / "report.html")
    assert samples.Page(tmp_path / "report.html").figures == figures
    assert NAMES[0] in repr(made)
