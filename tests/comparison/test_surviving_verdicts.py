"""A verdict is conclusive only if it survives guessing and the marginal likelihood."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln, expit

import cogfit
from cogfit.comparison import second_looks
from cogfit.comparison.lead import Contest
from cogfit.comparison.scrutiny import Approximation, Scrutiny
from cogfit.comparison.selection import select
from cogfit.comparison.verdict import Challenge, Reason, Verdict
from cogfit.report.methods import Methods

NESTED = ["rw", "rw+lapse", "rw-dual"]
RANGES = {"inverse_temperature": (3, 10), "lapse": (0.1, 0.3)}


def people(task=None, **counts):
    """Each keyword is a model and its number of people, who also form a group."""
    rng, frames = np.random.default_rng(0), []
    for seed, (name, count) in enumerate(counts.items()):
        model = cogfit.get_model(name)
        design = cogfit.sample_trials(task or cogfit.Bandit("reversal", trials=100), 1, count, seed)
        free = [key for key, param in model.params.items() if not param.setting]
        values = {key: rng.uniform(*RANGES.get(key, (0.1, 0.9)), count) for key in free}
        frame = model.simulate(design, pd.DataFrame(values, design.participant_index), seed)
        frame.attrs = {}
        frames.append(frame.assign(participant=name + frame.participant.astype(str), simulated_by=name))
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("truth", NESTED[1:])
def test_bic_alone_does_not_make_everybody_a_simple_learner(truth):
    result = cogfit.compare(people(**{truth: 30}), NESTED)
    assert result.group.pxp[0] > 0.99
    assert (result.conclusive, result.leader, result.finding.reason) == (False, "rw", "approximation")
    assert result.verdict.startswith("Inconclusive: rw leads")
    assert "by the marginal likelihood" in result.verdict


def briefly_tested(name, truth, count=150, trials=10):
    design = cogfit.sample_trials(cogfit.Bandit("reversal", trials=trials), 1, count, 1)
    return cogfit.get_model(name).simulate(design, truth, 1)


def test_cross_validation_on_few_trials_names_no_wrong_model():
    frame = briefly_tested("wsls", {"stay_after_win": 0.95, "shift_after_loss": 0.7})
    result = cogfit.compare(frame, ["wsls", "rw"], evidence="cv")
    assert result.group.pxp[1] > 0.95
    assert (result.conclusive, result.finding.reason) == (False, "approximation")
    assert "part of the trials may have made that lead: by BIC, wsls leads" in result.verdict
    assert any("few trials" in warning for warning in result.warnings)
    assert not second_looks.has_thin_folds(cogfit.compare(people(rw=2), ["wsls", "rw"], evidence="cv"))


def test_a_lead_by_cross_validation_must_hold_by_the_marginal_likelihood_however_many_trials():
    result = cogfit.compare(
        people(cogfit.Bandit("reversal", trials=200), rw=6), ["rw", "rw+lapse"], evidence="cv"
    )
    challenges = second_looks.SecondLooks(result).scrutiny().challenges(np.array([True, False, False]))
    assert not second_looks.has_thin_folds(result)
    assert Challenge(Reason.APPROXIMATION, "cv") in [challenge for challenge, *_ in challenges]
    assert "Where cross-validation could have made it" in " ".join(Methods(result).paragraphs)


def test_priors_that_happen_to_suit_the_people_name_no_wrong_model():
    frame = briefly_tested("wsls", {"stay_after_win": 0.9, "shift_after_loss": 0.55})
    result = cogfit.compare(frame, ["wsls", "rw"], evidence="integrated")
    assert result.group.pxp[1] > 0.99
    assert (result.conclusive, result.finding.reason) == (False, "priors")
    assert "under fitted priors, wsls leads" in result.verdict


def test_the_default_verdict_is_checked_against_other_priors_too():
    truth = {"learning_rate": 0.4, "inverse_temperature": 14, "lapse": 0.2}
    result = cogfit.compare(briefly_tested("rw+lapse", truth, 100, 20), ["rw", "rw+lapse"])
    assert (result.leader, result.finding.reason) == ("rw", "priors")
    assert result.finding.otherwise.leader == "rw+lapse"


def test_a_lead_over_a_curve_that_does_not_contain_it_must_stay_clear_under_other_priors():
    rng, (n, offers) = np.random.default_rng(15), (150, 27)
    later = rng.uniform(25, 85, offers).round()
    sooner, delay = (later * rng.uniform(0.3, 0.97, offers)).round(), rng.uniform(7, 186, offers).round()
    rate, gain = 0.008 * np.exp(rng.normal(0, 0.5, (n, 1))), 0.3 * np.exp(rng.normal(0, 0.3, (n, 1)))
    waits = rng.random((n, offers)) < expit(gain * (later * np.exp(-((rate * delay) ** 0.7)) - sooner))
    shown = pd.DataFrame({"amount_a": sooner, "amount_b": later, "delay_a": 0, "delay_b": delay})
    frame = pd.concat([shown] * n, ignore_index=True).assign(
        participant=np.arange(n).repeat(offers), choice=np.where(waits.ravel(), "B", "A")
    )
    finding = cogfit.compare(frame, ["constant-sensitivity", "hyperbolic"]).finding
    assert (finding.leader, finding.reason) == ("hyperbolic", "priors")
    assert (finding.otherwise.leader, finding.otherwise.conclusive) == ("hyperbolic", False)


def test_the_fits_show_which_model_contains_which():
    result = cogfit.compare(people(rw=6, wsls=6), ["rw", "rw+lapse", "wsls"])
    contains = second_looks.SecondLooks(result).scrutiny().adaptation.contains
    assert np.argwhere(contains[:3, :3]).tolist() == [[1, 0]]


def test_true_learners_are_still_supported():
    result = cogfit.compare(people(rw=30), ["rw", "wsls"])
    assert (result.conclusive, result.leader) == (True, "rw")
    assert result.verdict.startswith("The evidence supports rw ")


def test_groups_and_families_face_the_same_checks_whatever_the_workers():
    trials = cogfit.read_trials(people(**{"rw-dual": 30, "wsls": 12}), group="simulated_by")
    models, families = ["rw", "rw-dual", "wsls"], {"rest": ["rw-dual", "wsls"]}
    result, spread = (cogfit.compare(trials, models, jobs=jobs) for jobs in (1, 2))
    assert result.groups["rw-dual"].finding.reason == "approximation"
    assert (result.groups["wsls"].conclusive, result.groups["wsls"].leader) == (True, "wsls")
    assert result.between.conclusive
    assert repr(result) == repr(spread)
    family = cogfit.compare(people(**{"rw-dual": 30}), models, families=families).family_finding
    assert (family.conclusive, family.leader, family.reason) == (False, "rw", "approximation")


@pytest.mark.parametrize("models", ["rw,wsls,ucb,ts", "rw,guess"])
def test_no_model_beats_guessing_on_coin_flips(models, command):
    people(cogfit.Bandit(trials=100), guess=30).to_csv("flips.csv", index=False)
    status, out, _ = command("compare", "flips.csv", "--models", models, "--out", "out")
    group, evidence = pd.read_csv("out/group.csv"), pd.read_csv("out/evidence.csv")
    with open("out/run.json") as file:
        record = json.load(file)
    n_guessing = (evidence.groupby("participant").log_evidence.max() <= 100 * np.log(0.5) + 1e-6).sum()
    assert status == 0
    assert group.pxp.iloc[-1] > 0.99
    assert (record["conclusive"], record["leader"], record["reason"]) == (
        False,
        group.model.iloc[-1],
        "guessing",
    )
    assert record["n_guessing"] == n_guessing > 25
    assert f"Inconclusive: no model beats guessing for {n_guessing} of 30 participants" in out
    assert group.pseudo_r2.between(-0.01, 0.03).all()


def test_a_few_learners_do_not_win_a_verdict_for_a_majority_of_guessers():
    result = cogfit.compare(people(rw=10, guess=20), ["rw", "rw-dual"], families={"one rate": ["rw"]})
    assert result.group.pxp[0] > 0.99
    assert result.group.sum_log_evidence[0] > 3000 * np.log(0.5) + 100
    assert not result.conclusive
    assert not result.family_finding.conclusive
    assert "no model beats guessing for" in result.selection.family_verdict


def judged(rows, **known):
    """The last column is guessing, which is not compared."""
    table = np.array(rows, dtype=float)
    scrutiny = Scrutiny(table, np.arange(len(table)), table.shape[1] - 1, "guessing", **known)
    return scrutiny.verdict(Contest.between(["a", "b"]))


def test_guessers_cannot_tip_the_balance_between_two_models():
    learners = [[0, -20, -20]] * 34 + [[-20, 0, -20]] * 28
    assert judged(learners + [[0, -20, -20]] * 24).conclusive
    assert judged(learners + [[-3, -20, 0]] * 24).reason == "guessers"


def test_a_family_does_not_win_by_its_guessing_member():
    table = pd.DataFrame([[-20, -20, 0]] * 20, columns=["a", "b", "guess"])
    result = select(table, families={"simple": ["a", "guess"]})
    assert result.family_bms.pxp["simple"] > 0.99
    assert (result.finding.reason, result.family_finding.reason) == ("guessing", "guessing")


def test_one_participant_must_beat_guessing_too():
    assert judged([[0, -9, -9]]).conclusive
    assert judged([[0, -9, -1]]).reason == "guessers"
    assert str(judged([[-9, -20, 0]])) == "Inconclusive: no model beats guessing for the one participant."


def test_a_lead_within_monte_carlo_error_is_inconclusive():
    rows = [[0, -1, -50]] * 40
    assert judged(rows, error=np.full((40, 3), 0.1)).conclusive
    assert judged(rows, error=np.full((40, 3), 0.6)).reason == "monte_carlo"


def approximated(table, marginal, asked):
    def integrated(rows):
        asked.append(rows)
        return marginal[rows]

    return Approximation("bic", table - 2, table + 2, integrated, np.random.default_rng(0).random(len(table)))


def test_a_wide_lead_needs_no_integral_and_a_large_study_a_bounded_number():
    asked, wide = [], np.array([[0.0, -9, -50]] * 3000)
    assert judged(wide, approximation=approximated(wide, wide, asked)).conclusive
    assert not asked
    narrow = np.array([[0.0, -1, -50]] * 3000)
    assert judged(narrow, approximation=approximated(narrow, narrow, asked)).conclusive
    overturned = judged(narrow, approximation=approximated(narrow, narrow[:, [1, 0, 2]], asked))
    assert [len(rows) for rows in asked] == [500, 500]
    assert "by the marginal likelihood of a sample of 500 participants, b leads" in str(overturned)


def test_bic_alone_does_not_make_learners_guessers():
    table = np.array([[-1.0, -50, 0]] * 60)
    verdict = judged(table, approximation=approximated(table, table[:, ::-1], []))
    assert (verdict.settled, verdict.otherwise.leader) == (False, "a")
    assert "may have made that result" in str(verdict)


def test_a_difference_between_groups_must_survive_too():
    table, groups = np.array([[0.0, -3, -50]] * 20 + [[-3, 0, -50]] * 20), ["x"] * 20 + ["y"] * 20
    plain = Scrutiny(table, np.arange(40), 2, "guessing")

    def between(scrutiny):
        return select(pd.DataFrame(table[:, :2]), groups=groups, scrutiny=scrutiny).between

    assert between(replace(plain, approximation=approximated(table, table, []))).conclusive
    overturned = between(replace(plain, approximation=approximated(table, table[[0] * 40], [])))
    assert (overturned.conclusive, overturned.leader, overturned.reason) == (
        False,
        "different",
        "approximation",
    )
    guessers = between(replace(plain, evidence=np.column_stack([table[:, :2], np.full(40, 9.0)])))
    assert "once guessing is a rival" in guessers.verdict


class Coin(cogfit.Model):
    name, paradigm = "coin", "bandit"
    params = {"rate": cogfit.Param.rate()}

    def predict(self, p, state, trial):
        return np.stack([p.rate, 1 - p.rate])


def test_only_contested_participants_are_integrated():
    counts = [50, 55, 62, 95]
    choice = np.concatenate([[1] * k + [2] * (100 - k) for k in counts])
    frame = pd.DataFrame({"participant": np.repeat(counts, 100), "choice": choice, "reward": [0, 1] * 200})
    fitted = cogfit.compare(cogfit.read_trials(frame, trial="none"), [Coin(), "guess"])
    looks = second_looks.SecondLooks(fitted)
    marginal = looks.scrutiny().approximation.marginal(np.arange(4))
    assert looks.integrated.tolist() == [[True, False]] * 3 + [[False, False]]
    np.testing.assert_allclose(marginal[:3, 0], [betaln(k + 1, 101 - k) for k in counts[:3]], atol=0.03)


def test_a_challenge_that_finds_as_many_guessers_is_not_set_against_the_verdict():
    facts = {"leader": "a", "unit": "model", "n_participants": 8, "frequency": 0.5, "probability": 0.5}
    alike = Verdict(reason=Reason.GUESSING_LEADS, baseline="guessing", n_guessing=7, **facts)
    verdict = replace(alike, challenge=Challenge(Reason.APPROXIMATION, "bic"), otherwise=alike)
    assert str(verdict) == "Inconclusive: no model beats guessing for 7 of 8 participants."
    assert "for 5 of 8" in str(replace(verdict, otherwise=replace(alike, n_guessing=5)))
