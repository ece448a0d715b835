"""The ceiling: what its network may see, and what is made of its predictions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cogfit
from cogfit.comparison.ceiling import estimate, network
from cogfit.comparison.ceiling.histories import by_history
from cogfit.comparison.ceiling.inputs import Inputs
from cogfit.comparison.ceiling.result import Ceiling
from cogfit.comparison.ceiling.scores import HeldOut, Hindsight
from cogfit.comparison.ceiling.sums import contrast, ratio_of_sums
from cogfit.core.paradigm import PARADIGMS
from cogfit.core.responses import CHOICE
from cogfit.fitting.held_out import folds, held_out_predictions

imitation = pytest.importorskip("cogfit.networks.training.imitation")

EXAMPLES = {
    f"{name}-{i}": trials
    for name, paradigm in PARADIGMS.items()
    if paradigm.response == CHOICE
    for i, trials in enumerate(paradigm.examples())
}


def cut_short(monkeypatch, steps):
    monkeypatch.setattr(network, "MEMBERS", 1)
    for name, value in (("MOST_STEPS", steps), ("MOST_PASSES", 1), ("LOOK_EVERY", steps // 3)):
        monkeypatch.setattr(imitation, name, value)


def study_of(trials, shown=()):
    return network.study_of(trials, shown, np.full((trials.n_rows, trials.width), 1 / trials.width))


def otherwise(study, rows):
    """The same study, had these rows' choices and outcomes been different."""
    trials, rng = study.trials, np.random.default_rng(0)

    def changed(column):
        other = 1 - column if column.dtype.kind == "i" else rng.normal(50, 9, column.shape)
        return np.where(rows, other, column)

    response = np.where(rows, (trials.response + 1) % trials.width, trials.response)
    outcomes = {name: changed(column) for name, column in trials.outcomes.items()}
    return study._replace(trials=replace(trials, response=response, outcomes=outcomes))


def players(model, values, people=24, trials=60, episodes=1):
    design = cogfit.sample_trials(cogfit.Bandit("reversal", trials=trials), episodes, people, 1)
    return cogfit.get_model(model).simulate(design, values, 1)


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_choice_or_outcome_reaches_the_inputs_of_its_own_trial(name):
    study = study_of(trials := EXAMPLES[name])
    seen, everything = trials.trial_numbers < 3, np.ones(trials.n_rows, dtype=bool)
    (rows, first), (_, second) = (
        Inputs(each, seen).of(everything) for each in (study, otherwise(study, ~seen))
    )
    early = trials.trial_numbers[rows] <= 3
    np.testing.assert_array_equal(first.shown[early], second.shown[early])
    np.testing.assert_array_equal(first.past[early], second.past[early])
    assert (first.past != second.past).any()


def test_only_the_columns_that_a_model_sees_come_before_the_choice():
    trials = cogfit.read_trials(players("rw", {}, 3, 12))
    told = replace(trials, columns={"bonus": 1.0 * trials.response})
    everything = np.ones(trials.n_rows, dtype=bool)

    def gives_away(shown):
        inputs = Inputs(study_of(told, shown), everything).of(everything)[1]
        lines = np.hstack([inputs.shown, inputs.past]).T
        return any(abs(np.corrcoef(line, trials.response)[0, 1]) > 0.999 for line in lines)

    assert gives_away(["bonus"])
    assert not gives_away([])


def test_an_outcome_that_was_not_shown_is_not_an_input():
    trials = EXAMPLES["paired-0"]
    study = study_of(replace(trials, feedback=trials.trial_numbers % 2 == 0))
    hidden = replace(otherwise(study, ~study.trials.feedback).trials, response=trials.response)
    everything = np.ones(trials.n_rows, dtype=bool)
    first, second = (Inputs(each, everything).of(everything)[1] for each in (study, study_of(hidden)))
    np.testing.assert_array_equal(first.past, second.past)


@pytest.mark.parametrize("episodes", [1, 3])
def test_held_out_choices_do_not_train_the_network(monkeypatch, episodes):
    cut_short(monkeypatch, 12)
    monkeypatch.setattr(imitation, "LONGEST", 11)
    study = study_of(trials := cogfit.read_trials(players("rw", {}, 12, 30 // episodes, episodes)))
    training, test = folds(trials)[2]
    usual, changed, retrained = (
        network.fold_predictions(each, training, test, (0,), 0)["predicted"]
        for each in (study, otherwise(study, ~training), otherwise(study, trials.trial_numbers == 1))
    )
    # The first of each run of held-out trials has no held-out choice behind it.
    first = ((trials.trial_numbers == 0) | ~np.roll(test, 1))[test]
    np.testing.assert_array_equal(usual[first], changed[first])
    assert (usual[~first] != changed[~first]).any()
    assert (usual[first] != retrained[first]).any()


@pytest.mark.parametrize("name", [name for name in EXAMPLES if not name.endswith("-1")])
def test_every_paradigm_with_choices_gets_probabilities(monkeypatch, name):
    cut_short(monkeypatch, 3)
    study = study_of(trials := EXAMPLES[name])
    training, test = folds(trials)[1]
    predicted = network.fold_predictions(study, training, test, (0,), 0)["predicted"]
    assert predicted.shape == (test.sum(), trials.width)
    np.testing.assert_allclose(predicted.sum(axis=1), 1, atol=1e-5)


def test_options_that_are_not_on_offer_get_nothing(monkeypatch):
    cut_short(monkeypatch, 3)
    design = cogfit.sample_trials(cogfit.ProbabilisticSelection(), 1, 2)
    ceiling = cogfit.compare(cogfit.get_model("rw").simulate(design), ["guess", "wsls"], ceiling=True).ceiling
    held = ceiling.held_out
    np.testing.assert_array_equal(held.network[held.rows] > 0, held.trials.stimuli["available"].T[held.rows])
    assert ceiling.table["model"].tolist() == ["guess", "wsls", "ceiling"]


@pytest.mark.parametrize("episodes", [1, 3])
def test_the_models_are_scored_as_by_cross_validation(episodes):
    fit = cogfit.fit(players("rw", {}, 3, 20, episodes).sample(frac=1, random_state=0), "wsls")
    trials, predicted = fit.trials, held_out_predictions(fit.trials, fit.validated)[0]
    each = np.log(predicted[np.arange(trials.n_rows), trials.response])
    np.testing.assert_allclose(
        np.bincount(trials.row_owner, np.nan_to_num(each)), fit.held_out["log_likelihood"]
    )


def test_a_missing_choice_kernel_is_found_and_changes_no_verdict(command, monkeypatch):
    cut_short(monkeypatch, 60)
    values = {"learning_rate": 0.6, "inverse_temperature": 2, "kernel_rate": 0.4, "kernel_weight": 2.5}
    players("rw+kernel", values, 30).to_csv("data.csv", index=False)
    arguments = ("compare", "data.csv", "--models", "rw,guess", "--fix", "learning_rate=0.6")
    status, out, err = command(*arguments, "--ceiling", "--out", "out")
    assert status == 0 and "Resuming" not in err
    table, record = pd.read_csv("out/ceiling.csv"), json.loads(Path("out/run.json").read_text())
    assert list(table) == ["model", "held_out_log_likelihood", "share_of_ceiling"]
    guess, model, ceiling = table.set_index("model")["held_out_log_likelihood"][["guess", "rw", "ceiling"]]
    assert guess == pytest.approx(30 * 48 * np.log(0.5))
    assert table["share_of_ceiling"].tolist() == pytest.approx([0, (model - guess) / (ceiling - guess), 1])
    assert table["share_of_ceiling"][1] < 0.85
    assert (record["ceiling"]["standing"], record["ceiling"]["shortfall"]["tendency"]) == (
        "above",
        "repetition",
    )
    assert out.startswith(command(*arguments).out.rstrip())
    splits = pd.read_csv("out/shortfall.csv").assign(nats=lambda t: t.gain * t.n_trials).groupby("split")
    np.testing.assert_allclose(splits["nats"].sum(), [ceiling - model] * 3)
    page = Path("out/report.html").read_text("utf-8")
    assert all(text in page for text in ('<figure id="ceiling"', '<figure id="shortfall"', "--ceiling"))


def test_coin_flips_get_no_share(monkeypatch):
    cut_short(monkeypatch, 30)
    ceiling = cogfit.compare(players("guess", {}), ["wsls", "guess"], ceiling=True).ceiling
    assert (ceiling.standing, ceiling.shares, ceiling.shortfall) == ("guessing", None, None)
    assert ceiling.table["share_of_ceiling"].isna().all()
    assert "%" not in repr(ceiling) and "share_of_ceiling" not in repr(ceiling)


def stated(trials, network, model, hindsight=None, n_params=0):
    """A ceiling whose network and model give these probabilities to every choice that was made."""

    def predicted(chance):
        return np.where(trials.response[:, None] == np.arange(2), chance, 1 - chance)

    known = Hindsight(predicted(model if hindsight is None else hindsight), n_params / 2 / trials.n_scored)
    rows, models = np.arange(trials.n_rows), {"m": predicted(model)}
    return Ceiling(HeldOut(trials, rows, predicted(0.5), predicted(network), models, {"m": known}))


def test_a_network_that_is_no_yardstick_says_so():
    trials = cogfit.read_trials(players("guess", {}))
    beaten = stated(trials, 0.6, 0.7)
    assert (beaten.standing, beaten.beaten_by, beaten.shortfall.is_clear) == ("beaten", ["m"], False)
    assert beaten.shares["share_of_ceiling"]["m"] == pytest.approx(np.log(1.4) / np.log(1.2))
    assert "no ceiling here, since m beats it" in beaten.sentence and "understate" in beaten.sentence
    assert "Since m can beat guessing, the data are too few" in stated(trials, 0.5, 0.7).sentence
    few = stated(cogfit.read_trials(players("guess", {}, 3)), 0.9, 0.7)
    assert (few.standing, few.shares) == ("too_few", None)
    assert "worse than guessing" in stated(trials, 0.6, 0.4).sentence
    assert "rules out" in repr(stated(trials, 0.6, 0.0))


def test_the_cost_of_estimating_parameters_is_no_failure():
    trials = cogfit.read_trials(players("guess", {}))
    unlucky, wrong = (stated(trials, 0.7, 0.4, hindsight, n_params=2) for hindsight in (0.75, 0.6))
    assert not unlucky.shortfall.is_clear and "shows no failure of m" in unlucky.sentences[1]
    assert "it might reach the network" in unlucky.sentence
    assert wrong.shortfall.is_clear
    assert wrong.shortfall.known_gap.value == pytest.approx(np.log(0.7 / 0.6) + 1 / 60)
    assert f"up to {(np.log(1.2) - 1 / 60) / np.log(1.4):.0%}" in wrong.sentence


def test_the_shortfall_names_where_it_was_planted():
    trials = cogfit.read_trials(players("guess", {}))
    noise = np.random.default_rng(0).uniform(-0.05, 0.05, (trials.n_rows, 1))
    found = stated(trials, 0.7, np.where(trials.trial_numbers[:, None] >= 48, 0.4, 0.7) + noise).shortfall
    assert (found.part, found.history, found.tendency) == ("on trials 49 to 60", None, None)
    assert found.by("part")["gain"].iloc[-1] == pytest.approx(np.log(0.7 / 0.4), abs=0.02)


def test_histories_are_those_of_a_slow_loop():
    trials = cogfit.read_trials(players("rw", {}, 3, 25, 2))
    split, reward = by_history(trials, study_of(trials).guess), trials.outcomes["reward"]
    for row, number in enumerate(trials.trial_numbers):
        earlier = trials.response[row - number : row][::-1].tolist()
        run = next((i for i, choice in enumerate(earlier) if choice != earlier[0]), len(earlier))
        kept = "a new choice" if run == 1 else f"the same choice {'2 or 3' if run < 4 else '4 or more'} times"
        expected = f"after {kept} and a {'high' if reward[row - 1] else 'low'} reward"
        assert split.labels[split.level[row]] == (expected if number else "with no choice to repeat")


def test_standard_errors_are_those_of_a_clustered_regression():
    ols = pytest.importorskip("statsmodels.api").OLS
    rng = np.random.default_rng(0)
    owner, among = np.sort(rng.integers(30, size=900)), rng.random(900) < 0.3
    values = rng.normal(size=30)[owner] * (1 + among) + rng.normal(size=900)
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": owner}}
    mean, slope = (
        ols(values, np.ones(900)).fit(**clustered),
        ols(values, np.c_[np.ones(900), among]).fit(**clustered),
    )
    assert ratio_of_sums(values, np.ones(900), owner) == pytest.approx((mean.params[0], mean.bse[0]))
    assert contrast(values, among, owner) == pytest.approx((slope.params[1], slope.bse[1]), rel=1e-3)


def test_what_has_no_ceiling_is_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr("cogfit.comparison.fitted.fit_all", None)
    choices = players("guess", {}, 2, 10)

    def refusal(trials, models):
        with pytest.raises(cogfit.ModelError) as error:
            cogfit.compare(trials, models, ceiling=True)
        return str(error.value)

    assert "continuous" in refusal(next(PARADIGMS["regression"].examples()), ["rw", "constant"])
    assert "rw+ddm is scored on their times" in refusal(choices, ["rw+ddm", "ddm"])
    assert "another name" in refusal(choices, ["rw", cogfit.get_model("guess").with_(name="ceiling")])
    assert "Participant '2' has too few" in refusal(choices[:11], ["rw", "guess"])
    monkeypatch.setattr(estimate, "find_spec", lambda name: None)
    assert "needs torch" in refusal(choices, ["rw", "guess"])
    monkeypatch.setattr(estimate, "MOST_ROWS", 19)
    assert "up to 19 trials, not 20" in refusal(choices, ["rw", "guess"])
