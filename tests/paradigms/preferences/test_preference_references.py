"""Real files, against likelihoods and maxima that were computed independently."""

import numpy as np
import pandas as pd
import pytest

import cogfit
from cogfit.core.subsets import only

FILES = {
    "ericson2015": ("ericson2015/choices.csv", "ericson2015"),
    "hbayesdm/dd_exampleData": ("hbayesdm/dd_exampleData.txt", "hbayesdm_dd"),
    "hbayesdm/ra_data_attend": ("hbayesdm/ra_data_attend.txt", "hbayesdm_ra_attend"),
    "rieskamp2008": ("rieskamp2008/trials.csv", "rieskamp2008"),
}
MODELS = {
    "generalised_hyperbolic": "hyperboloid",
    "expected_value": "ev",
    "expected_utility": "eu",
    "priority_unrounded": "priority+rounding=0",
}
PARAMETERS = {
    "k": "discount_rate",
    "gain": "inverse_temperature",
    "beta": "present_bias",
    "alpha": "curvature",
    "gamma": "weighting_gain",
    "gamma_loss": "weighting_loss",
    **dict(zip(("b0", "b_xa", "b_xr", "b_ta", "b_tr"), cogfit.get_model("itch").params, strict=True)),
}
BOUNDS = {
    "delay": {"discount_rate": (1e-5, 10), "inverse_temperature": (1e-6, 100)},
    "risk": {
        "inverse_temperature": (1e-4, 30),
        "curvature": (0.05, 2),
        "loss_aversion": (0.1, 10),
        **dict.fromkeys(("weighting_gain", "weighting_loss"), (0.3, 2)),
    },
}


def model_of(name):
    return cogfit.get_model(MODELS.get(name, name.replace("_", "-")))


@pytest.fixture(scope="module", params=FILES)
def study(request, real_data):
    where = "Subject != 705" if request.param == "ericson2015" else None
    return request.param, cogfit.read_trials(real_data / FILES[request.param][0], where=where)


def test_likelihoods_at_fixed_parameters(study, reference):
    name, trials = study
    table = pd.read_csv(reference / "preferences/fixed_loglik.csv", dtype={"participant": str})
    assert (table["data"] == name).sum() >= 18
    for (kind, text), rows in table[table["data"] == name].groupby(["model", "parameters"]):
        model, given = (
            model_of(kind),
            {key: float(value) for key, value in (x.split("=") for x in text.split())},
        )
        if kind == "beta_delta":
            given["k"] = -np.log(given.pop("delta"))
        names = PARAMETERS | dict.fromkeys(("s", "delta"), list(model.params)[-1])
        found = model.log_likelihood(trials, {names.get(key, key): value for key, value in given.items()})
        assert np.allclose(found[rows["participant"]], rows["loglik"], rtol=0, atol=1e-6), kind


def test_a_sample_of_the_maxima(study, reference):
    name, trials = study
    # With some whose best discount rate lies within a hair of an indifference point.
    sample = ["40", "225", "527", "786"] * (name == "ericson2015") + list(trials.participants[:3])
    trials = only(trials, trials.participant_index.get_indexer(sample))
    table = pd.read_csv(
        reference / f"preferences/max_loglik_{FILES[name][1]}.csv", dtype={"participant": str}
    )
    for kind, rows in table.groupby("model"):
        model = model_of(kind)
        bounds = {key: pair for key, pair in BOUNDS[trials.paradigm.name].items() if key in model.params}
        found = cogfit.fit(trials, model, bounds=bounds).log_likelihood
        assert np.allclose(found, rows.set_index("participant")["loglik"][sample], rtol=0, atol=0.1), kind


def test_a_curve_with_lapses_fits_no_worse_than_the_simpler_one_within_it(real_data):
    trials = cogfit.read_trials(real_data / FILES["ericson2015"][0], where="Subject > 560 and Subject < 580")
    fits = cogfit.compare(trials, ["beta-delta+lapse", "exponential+lapse"]).fits
    assert (fits["beta-delta+lapse"].log_likelihood > fits["exponential+lapse"].log_likelihood - 0.01).all()


def test_values_and_priorities_of_each_problem(real_data, reference):
    trials = cogfit.read_trials(real_data / "rieskamp2008/trials.csv", where="participant == 1")
    table = pd.read_csv(reference / "preferences/rieskamp2008_by_problem.csv")
    assert np.allclose(
        cogfit.get_model("cpt").latents(trials)[["value_0", "value_1"]], table[["cpt_a", "cpt_b"]]
    )
    for rounding, column in ((1, "priority_b"), (0, "priority_unrounded_b")):
        found = cogfit.get_model("priority").predict_choice_probs(trials, {"error": 0, "rounding": rounding})
        assert np.allclose(found[:, 1], table[column])
