"""The models against plain loops and published values, and what they fit of a design."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogfit
from cogfit import DelayedRewards, Gambles, ModelError, get_model, read_trials, sample_trials
from cogfit.models.catalogue import default_models

CURVES = {
    "exponential": ({}, lambda t: math.exp(-0.02 * t)),
    "hyperbolic": ({}, lambda t: 1 / (1 + 0.02 * t)),
    "hyperboloid": ({"exponent": 0.6}, lambda t: (1 + 0.02 * t) ** -0.6),
    "beta-delta": ({"present_bias": 0.7}, lambda t: 0.7 * math.exp(-0.02) ** t if t else 1),
    "constant-sensitivity": ({"time_sensitivity": 0.6}, lambda t: math.exp(-((0.02 * t) ** 0.6))),
}
WEIGHTINGS = {
    "cpt": ({}, lambda p, g: p**g / (p**g + (1 - p) ** g) ** (1 / g)),
    "cpt-prelec": ({"underweighting": 0.9}, lambda p, g: math.exp(-0.9 * (-math.log(p)) ** g) if p else 0),
    "cpt-log-odds": ({"elevation": 0.8}, lambda p, g: 0.8 * p**g / (0.8 * p**g + (1 - p) ** g)),
}


def simulated(task, model, people=3, seed=0, **params):
    frame = get_model(model).simulate(sample_trials(task, 1, people, seed), params, seed)
    frame.attrs = {}
    return frame


def problem(a, b):
    cells = {
        f"{side}_{stem}{i + 1}": outcome[j]
        for side, gamble in (("a", a), ("b", b))
        for i, outcome in enumerate(gamble)
        for j, stem in enumerate("xp")
    }
    return read_trials(pd.DataFrame([cells | {"choice": "A"}]), genuine=list(cells))


@pytest.mark.parametrize("rule", ["", "-ratio"])
@pytest.mark.parametrize("name", CURVES)
def test_discounting_follows_its_formula_whichever_option_is_later(name, rule):
    frame, (shape, kept) = simulated(DelayedRewards(30), "guess", 1), CURVES[name]
    frame.loc[::2, ["amount_a", "delay_a", "amount_b", "delay_b"]] = frame.loc[
        ::2, ["amount_b", "delay_b", "amount_a", "delay_a"]
    ].to_numpy()
    params = {"discount_rate": 0.02, "inverse_temperature": 0.3, **shape}
    found = get_model(name + rule).predict_choice_probs(frame, params)[:, 0]
    for row, chance in zip(frame.itertuples(), found, strict=True):
        a, b = row.amount_a * kept(row.delay_a), row.amount_b * kept(row.delay_b)
        assert chance == pytest.approx(1 / (1 + math.exp(-0.3 * (math.log(a / b) if rule else a - b))))


def test_itch_is_a_logistic_regression_on_the_later_option():
    offers = {"amount_a": [10, 30], "amount_b": [30, 10], "delay_a": [1, 3], "delay_b": [3, 1]}
    weights = dict(zip(get_model("itch").params, [-1, 0.05, 2, -0.3, -0.5], strict=True))
    found = get_model("itch").predict_choice_probs(pd.DataFrame(offers).assign(choice="A"), weights)
    later = 1 / (1 + math.exp(-(-1 + 0.05 * 20 + 2 * 1 - 0.3 * 2 - 0.5 * 1)))
    assert found[:, 1] == pytest.approx([later, 1 - later])


@pytest.mark.parametrize("name", WEIGHTINGS)
@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(0, 5)), min_size=0, max_size=5))
def test_weights_follow_the_ranks_of_any_number_of_outcomes(name, outcomes):
    outcomes, (shape, weight) = [*outcomes, (3, 1)], WEIGHTINGS[name]
    total, expected = sum(count for _, count in outcomes), 0
    for x in {x for x, _ in outcomes if x}:
        beyond, reached = (
            sum(count for y, count in outcomes if y / x > 1 or (y == x and own)) / total for own in (0, 1)
        )
        slope, utility = (0.61, x**0.88) if x > 0 else (0.69, -2.25 * (-x) ** 0.88)
        expected += (weight(reached, slope) - weight(beyond, slope)) * utility
    params = {
        "curvature": 0.88,
        "loss_aversion": 2.25,
        "weighting_gain": 0.61,
        "weighting_loss": 0.69,
        **shape,
    }
    trials = problem([(x, count / total) for x, count in outcomes], [(0, 1)])
    assert get_model(name).latents(trials, params)["value_A"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("a", "b", "favoured"),
    [
        ([(200, 0.5), (0, 0.5)], [(100, 1)], "B"),
        ([(2000, 0.6), (500, 0.4)], [(2500, 0.5), (450, 0.5)], "A"),
        ([(4000, 0.2), (0, 0.8)], [(3000, 0.25), (0, 0.75)], "A"),
        ([(-4000, 0.8), (0, 0.2)], [(-3000, 1)], "A"),
        ([(-4000, 0.2), (0, 0.8)], [(-3000, 0.25), (0, 0.75)], "B"),
        ([(10, 0.7), (0, 0.3)], [(9, 0.8), (0, 0.2)], "B"),
        ([(10, 1), (-50, 0)], [(11, 0.5), (5, 0.5)], "A"),
    ],
)
def test_the_priority_heuristic_stops_at_the_first_reason(a, b, favoured):
    found = get_model("priority").predict_choice_probs(problem(a, b), {"error": 0.1})
    assert found[0, "AB".index(favoured)] == pytest.approx(0.9)


def in_other_units(frame, rows=slice(None)):
    frame = frame.copy()
    frame.loc[rows, frame.columns.str.match("amount|._x")] *= 100
    frame.loc[rows, frame.columns.str.match("delay")] *= 7
    return frame


STUDIES = {
    "delay": (DelayedRewards(40), "hyperbolic", "exponential,beta-delta,hyperbolic-ratio,itch"),
    "risk": (Gambles(40), "prospect", "ev,prospect,priority,eu+curvature~half"),
}


@pytest.fixture(params=STUDIES)
def study(request):
    task, truth, models = STUDIES[request.param]
    frame = simulated(task, truth, 4)
    return frame.assign(half=frame["trial"] % 2), models.split(",")


def test_cents_and_days_change_no_evidence(study):
    frame, models = study
    usual, other = (cogfit.compare(each, models) for each in (frame, in_other_units(frame)))
    assert np.allclose(usual.log_evidence, other.log_evidence, atol=1e-3)
    assert usual.parameters["at_bound"].equals(other.parameters["at_bound"])
    marginal = [
        each.fits[models[1]].independent_posterior.diagnostics["log_evidence"] for each in (usual, other)
    ]
    assert np.allclose(*marginal, atol=1e-3)


def test_one_person_in_other_units_moves_nobodys_evidence(study):
    frame, models = study
    mixed = in_other_units(frame, frame["participant"] == "2")
    usual, other = (cogfit.fit(each, models[1]).log_likelihood for each in (frame, mixed))
    assert np.allclose(usual, other, atol=0.02)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["eu+curvature@x", "cpt+weighting_gain@x", "cpt-prelec+weighting_loss@x"])
def test_a_slope_on_an_exponent_does_not_overflow(name):
    frame = get_model("cpt").simulate(sample_trials(Gambles(), 1, 1))
    trials = read_trials(frame.assign(x=np.random.default_rng(0).normal(size=len(frame))))
    sloped, plain = (cogfit.fit(trials, each).log_likelihood for each in (name, name.partition("+")[0]))
    assert (sloped > plain - 1e-3).all()


def test_a_gain_varies_with_the_curvature_in_its_unit():
    frame = simulated(Gambles(30), "eu", 1).assign(half=lambda frame: frame["trial"] % 2)
    assert {"inverse_temperature[0]", "curvature[1]"} < set(cogfit.fit(frame, "eu+curvature~half").parameters)


@pytest.mark.parametrize(
    ("task", "name", "held"),
    [
        (DelayedRewards(30, immediate=0), "beta-delta", {"present_bias": 1}),
        (DelayedRewards(30, immediate=1), "itch", {"relative_delay_weight": 0}),
        (DelayedRewards(30, shortest=7, longest=7, immediate=1), "hyperboloid", {"exponent": 1}),
        (Gambles(30, losses=0, mixed=0), "cpt", {"loss_aversion": 1, "weighting_loss": 1}),
        (Gambles(30, losses=0.5, mixed=0), "prospect", {"loss_aversion": 1}),
        (
            Gambles(30, even=True),
            "cpt-prelec",
            {"weighting_gain": 1, "weighting_loss": 1, "underweighting": 1},
        ),
    ],
)
def test_what_the_design_cannot_identify_is_held_and_not_charged(task, name, held):
    fit = cogfit.fit(simulated(task, name, 1), name)
    assert fit.parameters.loc["1", fit.fixed.loc["1"]].to_dict() == held
    assert fit.n_params["1"] == len(get_model(name).params) - len(held)
    assert all(f"does not fit {parameter}" in " ".join(fit.notes) for parameter in held)


def test_only_those_whose_trials_cannot_identify_it_go_without_a_parameter():
    frame = simulated(DelayedRewards(30), "beta-delta", 4)
    frame.loc[frame["participant"] == "3", ["delay_a", "delay_b"]] += 1
    fit = cogfit.fit(frame, "beta-delta")
    assert fit.n_params.tolist() == [3, 3, 2, 3]
    assert any(note.startswith("Participant '3': beta-delta does not fit present_bias") for note in fit.notes)
    assert len(cogfit.fit(frame, "hyperbolic").problems) == 1


def test_the_usual_models_leave_out_those_that_the_design_makes_equal():
    assert default_models(sample_trials(Gambles(), 1)) == ["ev", "eu", "prospect", "cpt", "priority"]
    assert default_models(sample_trials(Gambles(even=True), 1)) == ["ev", "eu", "prospect", "priority"]
    assert default_models(sample_trials(Gambles(losses=0, mixed=0), 1)) == ["ev", "eu", "cpt", "priority"]
    assert "beta-delta" not in default_models(sample_trials(DelayedRewards(immediate=0), 1))


@pytest.mark.parametrize("name", ["itch", "hyperbolic-ratio"])
def test_models_that_divide_by_amounts_refuse_losses(name):
    frame = simulated(DelayedRewards(10), "guess", 1)
    frame[["amount_a", "amount_b"]] *= -1
    with pytest.raises(ModelError, match="amount"):
        cogfit.fit(frame, name)


def test_people_who_never_wait_lead_to_the_hierarchy(command):
    frame = simulated(DelayedRewards(25), "guess", 4).assign(choice="A")
    frame.to_csv("impatient.csv", index=False)
    _, out, err = command("fit", "impatient.csv", "--models", "hyperbolic-ratio")
    assert "add --hierarchical" in out + err
    assert "discount_rate is per unit of the file's delays" in out + err


def drawn(frame, name, **fix):
    fit = cogfit.fit(frame, name, fix=fix)
    model, trials = fit.problems[0].model, fit.trials
    return trials.paradigm.fitted_functions(trials, model, fit.values_of(model, np.arange(1)))


def test_fitted_functions_are_the_models_curves():
    frame = simulated(DelayedRewards(20), "guess", 1).assign(half=lambda frame: frame["trial"] % 2)
    rates = {"discount_rate[0]": 0.1, "discount_rate[1]": 0.5}
    curves = drawn(frame, "hyperbolic+lapse+discount_rate~half", **rates)
    for curve, rate in zip(curves, rates.values(), strict=True):
        assert curve.outputs[:, 0] == pytest.approx(1 / (1 + rate * curve.inputs))
    held = {"curvature": 1, "loss_aversion": 2, "weighting_gain": 0.6, "weighting_loss": 1}
    utility, gains, losses = drawn(simulated(Gambles(20), "guess", 1), "cpt", **held)
    assert utility.outputs[:, 0] == pytest.approx(utility.inputs * (1 + (utility.inputs < 0)))
    assert gains.outputs[:, 0] == pytest.approx(WEIGHTINGS["cpt"][1](gains.inputs, 0.6))
    assert losses.outputs[:, 0] == pytest.approx(losses.inputs)


def profiles_of(frame):
    trials = read_trials(frame)
    rows = np.arange(trials.n_rows)
    return {each.name: each.measured(trials, rows)[1, :, 0] for each in trials.paradigm.profiles(trials)}


def test_profiles_show_discounting_and_the_fourfold_pattern():
    waiting = profiles_of(simulated(DelayedRewards(3000), "hyperbolic", 1))
    assert (np.diff(waiting["later_by_wait"][0]) < 0).all()
    assert (np.diff(waiting["later_by_ratio"][0]) < 0).all()
    gains, losses = profiles_of(simulated(Gambles(6000, sure=1), "cpt", 1))["risk_by_probability"]
    assert gains[0] > 0.5 > gains[-1]
    assert losses[0] < 0.5 < losses[-1]


def test_acceptance_of_even_gambles_rises_with_the_gain_for_each_loss():
    gain, loss = np.mgrid[1:31, 1:31].reshape(2, -1)
    bets = pd.DataFrame({"gain": gain, "loss": -loss, "cert": 0, "gamble": gain > 2 * loss})
    assert profiles_of(bets)["risk_by_gain_and_loss"][0, [0, 3, -1]].tolist() == [0, 0, 1]


def test_nested_models_are_not_called_alike_with_or_without_times():
    frame = simulated(Gambles(40), "eu+ddm", 1)
    assert not cogfit.compare(frame.drop(columns="rt"), ["ev", "eu"]).fits["eu"].warnings
    fits = cogfit.compare(read_trials(frame, rt="rt"), ["ev+ddm", "eu+ddm"]).fits
    assert fits["eu+ddm"].log_likelihood.item() >= fits["ev+ddm"].log_likelihood.item() - 1e-3


def test_the_populations_range_of_gains_covers_its_people_in_any_unit():
    design = sample_trials(Gambles(150, largest=10_000), 1, 12)
    curvature = np.linspace(0.5, 1.2, 12)
    truth = pd.DataFrame(
        {"curvature": curvature, "inverse_temperature": 8 / 4000**curvature}, design.participant_index
    )
    fit = cogfit.fit(get_model("eu").simulate(design, truth), "eu", hierarchical=True)
    gains = fit.hierarchy.population.set_index("parameter").loc["inverse_temperature"]
    assert truth["inverse_temperature"].between(gains["people_lower"], gains["people_upper"]).sum() >= 9
