import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import lognorm

import cogfit
from benchmarks.time_optima import KNOWN, shortfalls, study
from cogfit import DataError, ModelError, get_model, read_trials
from cogfit.core.paradigm import Schedule
from cogfit.paradigms.choice.tasks import Choices
from cogfit.studies.simulator import Simulator

TRUTH = {"drift": 0.8, "boundary": 1.6, "non_decision": 0.35}


def simulated(model="ddm", params=TRUTH, people=3, trials=200, seed=0):
    frame = get_model(model).simulate(cogfit.sample_trials(Choices(trials), 1, people, seed), params, seed)
    frame.attrs = {}
    return frame


def read(frame, **flags):
    return read_trials(frame, paradigm="choice", **flags)


FRAME = simulated()
CLEAN = simulated(params={**TRUTH, "drift": 1.8, "contaminants": 0})


def within_three_errors(values, expected):
    return abs(values.mean() - expected) < 3 * values.std() / len(values) ** 0.5


def test_a_million_draws_match_the_closed_forms():
    frame = simulated(params=TRUTH | {"contaminants": 0}, people=2000, trials=500)
    assert within_three_errors(frame["choice"] == "1", expit(0.8 * 1.6))
    assert within_three_errors(frame["rt"], 0.35 + 1.6 / (2 * 0.8) * np.tanh(0.8 * 1.6 / 2))


@pytest.mark.parametrize(
    ("name", "params"),
    [("ddm", {"drift": -0.5, "start": 0.7, "drift_sd": 1.2}), ("lba", {"drift_1": 0.5}), ("guess-times", {})],
)
@pytest.mark.parametrize("deadline", [None, 1.0])
def test_simulations_follow_the_density(name, params, deadline):
    """The share of trials in each cell of choice and time, against the density summed over a fine grid."""

    def limited(trials):
        return replace(trials, deadlines=deadline and np.full(trials.n_rows, deadline))

    frame = get_model(name).simulate(limited(cogfit.sample_trials(Choices(100), 1, 400)), params)
    times = np.arange((step := 0.002) / 2, deadline or 2, step)
    grid = pd.DataFrame({"choice": np.repeat(["1", "0"], len(times)), "rt": np.tile(times, 2)})
    trials = limited(cogfit.sample_trials(Choices(1, 1), 1, len(grid)))
    trials = replace(trials, times=grid["rt"].to_numpy(), response=(grid["choice"] == "0").to_numpy(int))
    grid["mass"] = step * np.exp(get_model(name).log_likelihood(trials, params).to_numpy())
    for (choice, half), cell in grid.groupby(["choice", grid["rt"] // 0.5]):
        inside = (frame["choice"] == choice) & (frame["rt"] // 0.5 == half)
        assert inside.mean() == pytest.approx(cell["mass"].sum(), abs=0.008)


def test_parameters_are_recovered_at_300_trials():
    bounds = {"drift": (0.2, 2.5), "boundary": (0.8, 2.5), "non_decision": (0.2, 0.5)}
    found = cogfit.recover(Choices(300), ["ddm"], people=40, bounds=bounds).parameters
    for _, own in found.groupby("parameter"):
        assert own["true"].corr(own["recovered"]) > 0.9


def test_the_baseline_is_a_coin_with_lognormal_times():
    fit = cogfit.fit(read(CLEAN), "guess-times")
    for person, own in CLEAN.groupby("participant"):
        expected = lognorm.logpdf(own["rt"], *lognorm.fit(own["rt"], floc=0)).sum() + len(own) * np.log(0.5)
        assert fit.log_likelihood[person] == pytest.approx(expected)


@pytest.fixture(scope="module")
def learners():
    design = cogfit.sample_trials(cogfit.Bandit("reversal", trials=80), 2, 12)
    return read_trials(get_model("rw+ddm").simulate(design, {"learning_rate": 0.4}), rt="rt")


@pytest.mark.parametrize("name", ["rw", "wsls", "ucb", "rw+sticky+lapse", "rw+kernel"])
def test_a_diffusion_keeps_the_models_choice_probabilities(learners, name):
    timed = get_model(f"{name}+ddm").predict_choice_probs(learners, {"contaminants": 0, "boundary": 2.3})
    np.testing.assert_allclose(timed, get_model(name).predict_choice_probs(learners), atol=1e-12)


def test_the_learner_behind_the_times_is_found(learners):
    result = cogfit.compare(learners, ["ddm", "rw+ddm", "wsls+ddm"])
    assert (result.conclusive, result.leader) == (True, "rw+ddm")
    assert result.fits["rw+ddm"].parameters["learning_rate"].median() == pytest.approx(0.4, abs=0.08)


def test_models_with_and_without_times_are_not_ranked(learners):
    with pytest.raises(ModelError, match="cannot be ranked"):
        cogfit.compare(learners, ["rw+ddm", "wsls"])
    assert "These models score the choices alone." in cogfit.compare(learners, ["rw", "wsls"]).notes


def test_an_excluded_time_is_counted_and_its_trial_still_teaches(learners):
    frame = get_model("rw+ddm").simulate(learners)
    gaps = frame.assign(
        rt=frame["rt"].mask(frame["trial"] == 3, 0).mask(frame["trial"] == 4).mask(frame["trial"] == 5, 90)
    )
    trials = read_trials(gaps, rt="rt", deadline="none")
    assert "48 times missing, zero or negative; 24 times over 5 s" in trials.reading.roles["times"]
    forced = read_trials(frame, forced="trial >= 3 and trial <= 5")
    np.testing.assert_allclose(*(get_model("rw+ddm").log_likelihood(each) for each in (trials, forced)))


@pytest.mark.parametrize(
    "saved",
    [
        lambda frame: frame["rt"] * 1000,
        lambda frame: frame["rt"] * np.where(frame["participant"] == "2", 1000, 1),
        lambda frame: frame["rt"] * np.where(frame["choice"] == "0", -1, 1),
    ],
    ids=["milliseconds", "one person in milliseconds", "signed by the choice"],
)
def test_other_ways_to_save_times_change_nothing(saved):
    model = get_model("ddm")
    np.testing.assert_allclose(
        *(model.log_likelihood(read(each)) for each in (FRAME, FRAME.assign(rt=saved)))
    )


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda frame: frame.drop(columns="rt"), "--rt"),
        (lambda frame: frame.assign(rt=frame["rt"] * 60), "--rt-unit"),
        (lambda frame: frame.assign(rt=frame["rt"].cumsum() * 10), "clock"),
        (lambda frame: frame.assign(rt=frame["rt"].where(frame["choice"] == "1")), "each response"),
        (lambda frame: frame.assign(choice=np.arange(len(frame)) % 3 + 1), "lba takes more"),
    ],
)
def test_refusals(changed, message):
    with pytest.raises((DataError, ModelError), match=message):
        cogfit.fit(read(changed(FRAME)), "ddm")


def test_one_drift_for_opposite_stimuli_is_refused_unless_a_rival_reads_them():
    trials = read(simulated("ddm+drift~condition", {"drift[1]": 1.2, "drift[2]": -1.2}, people=8))
    with pytest.raises(DataError, match=r"ddm\+drift~condition"):
        cogfit.fit(trials, "ddm")
    result = cogfit.compare(trials, ["ddm", "ddm+drift~condition"])
    assert result.leader == "ddm+drift~condition"
    drifts = result.fits[result.leader].parameters[["drift[1]", "drift[2]"]].mean()
    assert drifts.tolist() == pytest.approx([1.2, -1.2], abs=0.2)


@pytest.mark.parametrize(
    "column",
    [np.log, lambda rt: (rt > 0.7) * 1, lambda rt: pd.qcut(rt, 3, labels=False)],
    ids=["log", "slow", "bins"],
)
def test_a_column_that_follows_the_time_is_refused(column):
    with pytest.raises(DataError, match="own response time"):
        cogfit.fit(read(FRAME.assign(extra=column(FRAME["rt"]))), "ddm+boundary@extra")


@pytest.mark.parametrize("flag", [{"ignore": "RT"}, {"rt": "none"}])
def test_an_ignored_column_does_not_give_the_times(flag):
    with pytest.raises(DataError, match="no column in use"):
        cogfit.fit(read(CLEAN, **flag), "ddm")


def test_times_that_are_all_quick_are_no_anticipations():
    assert not np.isnan(read(CLEAN.assign(rt=CLEAN["rt"] / 10), rt="rt").times).any()


def anticipating(one_in):
    early = np.random.default_rng(0).uniform(0.1, 0.22, len(CLEAN))
    return CLEAN.assign(rt=CLEAN["rt"].mask(CLEAN["trial"] % one_in == 0, early))


@pytest.mark.parametrize(
    ("one_in", "flags", "remark"),
    [(25, {}, "times under 0.3 s"), (3, {"min_rt": 0.25}, "times under --min-rt")],
)
def test_anticipations_leave_the_non_decision_time(one_in, flags, remark):
    trials = read(anticipating(one_in), rt="rt", **flags)
    assert remark in trials.reading.roles["times"]
    assert np.array_equal(np.isnan(trials.times), CLEAN["trial"] % one_in == 0)
    np.testing.assert_allclose(cogfit.fit(trials, "ddm").parameters["non_decision"], 0.35, atol=0.04)


def test_many_early_times_may_be_a_fast_condition_so_the_user_decides():
    frame = anticipating(3).assign(rt=lambda frame: (1000 * frame["rt"]).round())
    with pytest.raises(DataError, match=r'--min-rt "250".*fast condition, add --min-rt "0"'):
        read(frame, rt="rt")
    assert not np.isnan(read(frame, rt="rt", min_rt=0).times).any()
    with pytest.raises(DataError, match="same unit as the times"):
        read(frame, rt="rt", min_rt=0.25)


def test_a_coarse_clock_makes_no_anticipations():
    quick = np.random.default_rng(0).lognormal(np.log(0.3), 0.1, len(CLEAN))
    assert not np.isnan(read(CLEAN.assign(rt=(quick * 20).round() / 20), rt="rt").times).any()


def test_a_deadline_is_found_and_mere_misses_are_not():
    def told(frame):
        return "deadline near 0.9 s" in " ".join(read(frame, rt="rt").reading.assumptions)

    assert told(CLEAN.assign(choice=CLEAN["choice"].where(CLEAN["rt"] < 0.9)))
    assert told(CLEAN.assign(rt=CLEAN["rt"].clip(upper=0.9)))
    assert "a deadline" in read(CLEAN.assign(rt=CLEAN["rt"].clip(upper=0.9)), rt="rt").reading.roles["times"]
    lapses = CLEAN.assign(choice=CLEAN["choice"].where(CLEAN["trial"] % 10 > 0))
    assert "deadline" not in " ".join(read(lapses, rt="rt").reading.assumptions)


def test_times_and_deadlines_are_found_under_names_with_commas_and_spaces():
    trials = read(CLEAN.rename(columns={"rt": "RT, s"}).assign(**{"RT deadline": 9}), rt="RT, s")
    assert np.array_equal(trials.times, read(CLEAN, rt="rt").times, equal_nan=True)
    assert set(trials.deadlines) == {9}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("deadline", [None, 2])
def test_an_empty_column_of_times_is_refused(deadline):
    with pytest.raises(DataError, match="no usable time"):
        read(CLEAN.assign(rt=np.nan), rt="rt", deadline=deadline)


def test_a_deadline_does_not_bias_the_estimates():
    frame = simulated(params=TRUTH | {"contaminants": 0}, people=8, trials=2000)
    cut = frame.assign(choice=frame["choice"].where(frame["rt"] < 1.3))
    found, ignored, stated = (
        cogfit.fit(trials, "ddm+contaminants=0").parameters[list(TRUTH)].mean()
        for trials in (read(cut), read(cut, deadline="none"), read(cut.dropna(), deadline=1.3))
    )
    assert ignored["boundary"] < 1.4
    assert found.to_dict() == pytest.approx(TRUTH, rel=0.06)
    assert stated.to_dict() == pytest.approx(found.to_dict(), rel=0.01)


@pytest.mark.parametrize("frame", [CLEAN, FRAME], ids=["no guesses", "guesses"])
def test_simulated_copies_guess_as_often_as_the_participants(frame):
    trials = read(frame, rt="rt")
    simulator = Simulator(trials, {"ddm": cogfit.fit(trials, "ddm")}, {}, Schedule(), (), ())
    donors = np.arange(30) % 3
    stage = simulator.stage(donors, None, np.random.default_rng(0))[0]
    times = simulator.played("ddm", stage, np.arange(30), donors, 0).times
    assert (times > 3).mean() == pytest.approx((frame["rt"] > 3).mean(), abs=0.008)


def test_a_probit_learner_behind_the_times_reaches_its_true_likelihood():
    truth = {"value_weight": 0.03, "uncertainty_weight": 0.05, "thompson_weight": 0.4, "boundary": 0.8}
    truth |= {"non_decision": 0.2}
    model = get_model("hybrid+ddm")
    trials = read_trials(
        model.simulate(cogfit.sample_trials(cogfit.Bandit("gaussian"), 20, 4), truth), rt="rt"
    )
    assert (cogfit.fit(trials, model).log_likelihood >= model.log_likelihood(trials, truth)).all()


def test_the_window_that_is_printed_is_the_participants_mean():
    slow = CLEAN.assign(rt=CLEAN["rt"] * 10)
    mean = slow.groupby("participant")["rt"].max().mean()
    assert f"contaminant_window = {mean:.4g} on average" in " ".join(cogfit.fit(read(slow), "ddm").notes)


def test_a_term_between_participants_points_to_groups():
    fit = cogfit.fit(read(FRAME.assign(patient=(FRAME["participant"] == "2") * 1)), "ddm+drift~patient")
    assert "To compare groups, use --group" in " ".join(fit.warnings)


def test_one_drift_is_refused_when_the_keys_are_counterbalanced():
    frame = simulated("ddm+drift~condition", {"drift[1]": 1.2, "drift[2]": -1.2}, people=4)
    swapped = frame["choice"].map({"0": "1", "1": "0"}).where(frame["participant"] > "2", frame["choice"])
    with pytest.raises(DataError, match="reverses with the column 'condition'"):
        cogfit.fit(read(frame.assign(choice=swapped)), "ddm")


OWN_MODEL = """
import numpy as np
from cogfit import Model, Param, softmax

class Leaning(Model):
    paradigm, sees, params = "choice", ("condition",), {"weight": Param(-5, 5)}
    start = update = lambda *_: {}

    def predict(self, p, state, trial):
        return softmax(np.stack([p.weight * trial.condition, np.zeros(trial.lanes)]))
"""


def test_a_diffusion_behind_a_model_of_the_users_own(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    frame = simulated("ddm+drift~condition", {"drift[1]": 0.5, "drift[2]": 1, "boundary": 2})
    fit = cogfit.fit(read(frame), f"{tmp_path / 'mine.py'}:Leaning+ddm")
    assert fit.parameters[["weight", "boundary"]].mean().tolist() == pytest.approx([1, 2], abs=0.2)


def test_the_commands_and_figures(command, tmp_path):
    task = "--task", "choice:trials=100", "--participants", 4
    assert command("simulate", "--model", "ddm+contaminants=0", *task, "--out", "t.csv").status == 0
    status, out, err = command(
        "check", "t.csv", "--paradigm", "choice", "--models", "ddm", "--simulations", 40, "--out", "c"
    )
    assert status == 0, err
    table, frame = pd.read_csv(tmp_path / "c/profiles.csv"), pd.read_csv(tmp_path / "t.csv")
    quantiles = table[(table["profile"] == "quantile_probability") & (table["line"] == "0.5 quantile")]
    upper = frame[frame["choice"] == 1].groupby("participant")["rt"].median().mean()
    assert quantiles["observed"].iloc[0] == pytest.approx(upper)
    assert "log_time" in out


def test_a_fast_guess_does_not_move_the_non_decision_time(real_data):
    frame = pd.read_csv(real_data / "cavanagh2011/cavanagh_theta_nn.csv").query("subj_idx == 1")
    guessed = frame.assign(rt=[0.1, *frame["rt"][1:]])
    before, after = (
        cogfit.fit(read(each), "ddm").parameters["non_decision"].iloc[0] for each in (frame, guessed)
    )
    assert abs(after - before) < 0.01


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: f"{known.data}-{known.listed_as}")
def test_the_best_known_fits_are_found(real_data, known):
    who = {"cavanagh2011": "subj_idx in (4, 5)", "fontanesi2019": "participant < 3"}.get(
        known.data, "subjID == 1"
    )
    assert shortfalls(real_data, known, study(real_data, known.data, where=who)).max() < 0.01


NAMES = {
    "v": "drift", "a": "boundary", "t0": "non_decision", "z": "start", "sv": "drift_sd", "outlier": "contaminants",
    "window": "contaminant_window", "a_0": "boundary[0]", "a_1": "boundary[1]", "v_theta": "drift_per_theta",
    **{f"v_{stim}": f"drift[{stim}]" for stim in ("LL", "WL", "WW")},
    "A": "start_range", "B": "threshold", "s": "drift_sd", "q0": "initial_value", "a_power": "boundary_power",
    "a_value": "boundary_per_value", "v_max": "drift_limit", "rate": "learning_rate",
    "rate_negative": "learning_rate_negative",
}  # fmt: skip
MODELS = {
    "ddm": "ddm", "ddm_outlier": "ddm", "ddm_boundary_by_dbs": "ddm+boundary~dbs",
    "ddm_drift_by_stim": "ddm+drift~stim",
    "ddm_drift_on_theta": "ddm+drift@theta", "lba_truncate": "lba", "rlddm": "rw+ddm", "rlddm_chosen_only": "rw+ddm",
    "rlddm_pedersen": "rw-dual+ddm",
    "rlddm_carry": "carried.py:Carried+ddm", "rlddm_fontanesi": "carried.py:Carried+ddm",
}  # fmt: skip


def test_the_likelihoods_at_stated_parameters(real_data, reference, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/response-times.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("carried.py").write_text(re.search(r"```python\n([^`]*class Carried[^`]*)```", page)[1])
    table = pd.read_csv(reference / "times/fixed_loglik.csv", dtype={"participant": str})
    for (data, listed, stated), rows in table[table.model != "lba_condition"].groupby(
        ["data", "model", "parameters"]
    ):
        flags = {"full_feedback": "0"} if listed == "rlddm_chosen_only" else {}
        if "Carried" in MODELS[listed]:
            flags = {
                "episode": "none",
                "trial": "block_label,trial_block",
                "derive": "block = block_label",
                "ignore": "block",
            }
        trials = study(real_data, "hbayesdm_choicert" if "hbayesdm" in data else data, **flags)
        given = {key: float(value) for key, value in (each.split("=") for each in stated.split())}
        names = NAMES | {"v1": f"drift_{trials.options[0]}", "v0": f"drift_{trials.options[1]}"}
        if "rw+" not in MODELS[listed]:
            names["rate"] = "learning_rate_positive"
        params = {"contaminants": 0} | {names[key]: value for key, value in given.items() if key != "scale"}
        if "scale" in given:
            params["inverse_temperature"] = given["scale"] * given["a"] * given.get("v_max", 2) / 2
        if listed == "rlddm_carry":
            params["learning_rate_negative"] = given["rate"]
        found = get_model(MODELS[listed]).log_likelihood(trials, params)[rows.participant]
        np.testing.assert_allclose(found, rows.loglik, rtol=0, atol=1e-6, err_msg=listed)
