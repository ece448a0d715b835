import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from cogfit import CogfitError, between_conditions, between_groups, group_bms
from cogfit.comparison import enumeration, sampling
from cogfit.comparison.exceedance import exceedance, exceedance_of_counts
from cogfit.comparison.selection import select

small_tables = arrays(float, st.tuples(st.integers(1, 4), st.integers(3, 4)), elements=st.floats(-8, 8))
FIELDS = {"freq": "frequency", "freq_sd": "frequency_sd", "F1": "log_evidence"}


def winners(*counts):
    return np.repeat(np.where(np.eye(len(counts)), 0.0, -np.inf), counts, axis=0)


def log_beta(alpha):
    return special.gammaln(alpha).sum() - special.gammaln(np.sum(alpha))


def brute_force(table, prior, members):
    """The log evidence, frequencies, exceedance and attributions, from every assignment of models."""
    used = np.eye(len(prior))[list(product(range(len(prior)), repeat=len(table)))]
    alpha = prior + used.sum(axis=1)
    joint = (used * table).sum(axis=(1, 2)) + [log_beta(row) for row in alpha] - log_beta(prior)
    weight = special.softmax(joint)
    distinct, which = np.unique(alpha @ members.T, axis=0, return_inverse=True)
    xp = np.array([exceedance(row) for row in distinct])[which.ravel()]
    frequency = weight @ alpha @ members.T / alpha[0].sum()
    return special.logsumexp(joint), frequency, weight @ xp, np.tensordot(weight, used, 1) @ members.T


@pytest.fixture(scope="module")
def cases(reference):
    found = json.loads((reference / "bms" / "cases.json").read_text())["cases"]
    return lambda kind: [case for case in found if case["kind"] == kind]


@pytest.fixture
def always_sample(monkeypatch):
    monkeypatch.setattr(enumeration, "MOST_CELLS", 0)
    monkeypatch.setattr(sampling, "PARTICLES", (512, 512))


def assert_matches(result, expected, name, prefix="", **tolerances):
    for key, tolerance in tolerances.items():
        wanted = expected.get(prefix + key, expected.get(key))
        found = getattr(result, FIELDS.get(key, key))
        assert_allclose(found, wanted, rtol=0, atol=tolerance, err_msg=f"{name}: {key}")


def test_reference_enumerations(cases):
    tolerances = dict.fromkeys(["freq", "xp", "pxp", "bor", "F1"], 1e-6) | {"freq_sd": 1e-5}
    quick = [case for case in cases("single") if case["name"] not in ("k12", "n2000")]
    assert len(quick) == 14
    for case in quick:
        for key, prior in [("alpha0_1", 1), ("alpha0_1_over_K", 1 / len(case["log_evidence"][0]))]:
            result = group_bms(case["log_evidence"], prior, "exact")
            assert_matches(result, case["exact"][key], case["name"], **tolerances)
        assert_matches(result, case["exact"][key], case["name"], attributions=1e-5)


def test_reference_sampling(cases, monkeypatch):
    monkeypatch.setattr(sampling, "PARTICLES", (4096, 4096))
    [case] = [case for case in cases("single") if case["name"] == "k12"]
    result, expected = group_bms(case["log_evidence"], method="exact"), case["exact"]["alpha0_1"]
    assert (result.algorithm, result.converged) == ("sampling", True)
    xp, evidence = 4 * expected["xp_se"], 4 * np.hypot(expected["F1_se"], result.log_evidence_se)
    assert_matches(result, expected, "k12", xp=xp, pxp=xp, freq=xp, F1=evidence, attributions=0.005)


@pytest.mark.parametrize(("method", "block"), [("variational", "converged"), ("exact", "exact")])
def test_reference_families_and_conditions(cases, method, block):
    tolerances = dict.fromkeys(["xp", "pxp", "bor", "F1", "freq" if method == "exact" else "alpha"], 1e-6)
    found = cases("family") + cases("between_conditions")
    assert len(found) == 4
    for case in found:
        for key, prior in [("family_count_1", 1), ("total_count_1", 1 / len(case["families"]))]:
            if case["kind"] == "family":
                families = dict(zip("abc", case["families"], strict=True))
                result = group_bms(case["log_evidence"], prior, method, families=families)
            else:
                result = between_conditions(case["log_evidence"], prior, method).bms
            assert_matches(result, case[block][key], case["name"], "family_", **tolerances)


@pytest.mark.parametrize(("method", "block"), [("variational", "converged"), ("exact", "exact")])
def test_reference_groups(cases, method, block):
    assert len(cases("between_groups")) == 2
    for case in cases("between_groups"):
        for key, prior in [("alpha0_1", 1), ("alpha0_1_over_K", 1 / len(case["log_evidence"][0][0]))]:
            result, expected = between_groups(case["log_evidence"], prior, method), case[block][key]
            assert result.p_same == pytest.approx(expected["p_same"], abs=1e-6)
            factor = expected["F_pooled"] - sum(expected["F_groups"])
            assert result.table.log_bayes_factor[0] == pytest.approx(factor, abs=1e-6)


@given(small_tables, st.sampled_from([0.01, 1, 30]), st.booleans())
def test_enumeration_matches_every_assignment(table, prior, with_family):
    members = np.eye(table.shape[1])
    if with_family:
        members = np.vstack([members[0] + members[-1], members[1:-1]])
    families = {"ends": [0, table.shape[1] - 1]} if with_family else None
    result = group_bms(table, prior, "exact", families=families)
    expected = brute_force(table, prior / members.sum(axis=1) @ members, members)
    found = result.log_evidence, result.frequency, result.xp, result.attributions
    for one, other in zip(found, expected, strict=True):
        assert_allclose(one, other, atol=1e-8)


def test_a_long_file_sorted_by_model_matches_integration():
    table = np.repeat([[0, -3.0], [-3, 0]], [1500, 1450], axis=0)

    def density(share):
        return np.exp(np.log(np.exp(table) @ [share, 1 - share]).sum() + 1900)

    above, below = (integrate.quad(density, *ends, epsabs=0)[0] for ends in [(0.5, 0.7), (0.3, 0.5)])
    result = group_bms(table, method="exact")
    assert result.xp[0] == pytest.approx(above / (above + below), abs=1e-7)
    assert result.log_evidence == pytest.approx(np.log(above + below) - 1900, abs=1e-7)


def test_attributions_are_the_same_when_recomputed_to_save_memory(monkeypatch):
    table = np.random.default_rng(0).normal(size=(6, 3))
    monkeypatch.setattr(enumeration, "MOST_STORED", 12)
    result = pickle.loads(pickle.dumps(group_bms(table, method="exact")))
    assert_allclose(result.attributions, brute_force(table, np.ones(3), np.eye(3))[3])


def test_exceedance_of_many_counts_matches_the_beta_distribution():
    counts = np.array([[0, 900], [460, 440], [440, 460], [450, 450], [460, 440]])
    expected = stats.beta.sf(0.5, *(counts.T + 0.3))
    assert_allclose(exceedance_of_counts(counts, 0.3)[:, 0], expected, atol=1e-9)


def test_sampling_errors_describe_the_distance_to_the_enumeration(request):
    table = np.random.default_rng(2).normal([0.5, 0.3, 0, 0], 1.5, size=(40, 4))
    table[3, 1] = -np.inf
    exact = group_bms(table, method="exact", families={"rest": [2, 3]})
    request.getfixturevalue("always_sample")
    runs = [group_bms(table, method="exact", families={"rest": [2, 3]}, seed=seed) for seed in [*range(8), 0]]
    scores = [
        [
            *((run.table - exact.table).dropna(axis=1)[name] / run.standard_errors[f"{name}_se"]),
            (run.log_evidence - exact.log_evidence) / run.log_evidence_se,
        ]
        for run in runs[:-1]
        for name in ["frequency", "xp", "pxp"]
    ]
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.6
    assert_allclose(runs[0].attributions, exact.attributions, atol=0.01)
    assert runs[0].xp.equals(runs[-1].xp)
    assert not runs[0].xp.equals(runs[1].xp)


def test_too_few_particles_are_reported(always_sample, monkeypatch):
    monkeypatch.setattr(sampling, "PARTICLES", (1, 1))
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)))
    result = select(table, method="exact", families={"f": [0, 1]}, groups=["a", "b"] * 6)
    assert "Not converged" in repr(result.bms)
    conditions = between_conditions([table, -table])
    for verdict in [result.verdict, result.family_verdict, result.between.verdict, conditions.verdict]:
        assert "did not converge" in verdict
    assert all("did not converge" in text for text in [*result.warnings, *conditions.warnings])
    assert len(result.warnings) == 7
    assert "pxp_same_se" in conditions.table


@pytest.mark.parametrize("method", ["variational", "exact"])
def test_a_family_wins_where_its_models_split_the_participants(method):
    table = pd.DataFrame(winners(28, 28, 28, 29, 0), columns=list("abcde"))
    result = select(table, method=method, families={"abc": ["a", "b", "c", "e"]})
    assert result.families.models.tolist() == ["a,b,c,e", "d"]
    assert_allclose(result.families.frequency, [85 / 115, 30 / 115])
    assert result.families.xp[0] == pytest.approx(stats.beta.sf(0.5, 85, 30))
    assert result.verdict.startswith("Inconclusive")
    assert result.family_verdict.startswith("The evidence supports abc")


def test_families_that_the_data_barely_separate_get_no_variational_verdict():
    table = pd.DataFrame([[0, 0, -0.1, -0.1, -50]] * 40)
    families = {"a": [0, 1], "b": [2, 3], "c": [4]}
    result = select(table, families=families)
    assert result.family_bms.pxp["a"] > 0.95 > group_bms(table, method="exact", families=families).pxp["a"]
    assert "overstates" in result.family_verdict


def test_a_variational_start_that_shuts_out_a_large_family_is_reported():
    table = np.tile([-2.0] + [0] * 12, (30, 1)) - 20 * (np.arange(13) > 1)
    assert not group_bms(table, families={"many": range(1, 13)}).converged


@pytest.mark.parametrize("method", ["variational", "exact"])
def test_three_groups_of_known_assignments_have_a_closed_form(method):
    counts = {"a": (9, 1, 0), "b": (8, 1, 1), "c": (0, 3, 9)}

    def factor(*names):
        parts = [np.array(counts[name]) for name in names]
        pooled, *apart = (log_beta(1 + part) - log_beta(np.ones(3)) for part in [sum(parts), *parts])
        return pooled - sum(apart)

    result = between_groups({name: winners(*count) for name, count in counts.items()}, method=method)
    assert result.table.groups.tolist() == ["a, b and c", "a and b", "a and c", "b and c"]
    assert_allclose(result.table.log_bayes_factor, [factor(*names) for names in ["abc", "ab", "ac", "bc"]])
    assert "supports a difference" in result.verdict


def test_uninformative_groups_are_not_called_alike():
    groups = [np.zeros((60, 4))] * 2
    assert between_groups(groups, method="exact").p_same == pytest.approx(0.5)
    assert between_groups(groups).p_same > 0.95
    assert between_groups(groups).verdict.startswith("Inconclusive")
    assert "supports the same" in between_groups([winners(60, 2, 2)] * 2, method="exact").verdict


def test_conditions_match_by_label_and_count_who_keeps_their_model():
    first, second = pd.DataFrame(winners(10, 2, 0)), pd.DataFrame(winners(1, 11, 0))
    result = between_conditions({"x": first, "y": second.iloc[::-1, ::-1], "z": second})
    assert result.bms.frequency["same"] == pytest.approx(4 / 14)
    assert result.table.xp_same[0] == pytest.approx(stats.beta.sf(0.5, 4, 10))


def test_a_change_within_a_family_is_no_change():
    conditions = [winners(12, 0, 1), winners(0, 12, 1)]
    for method in ["exact", "variational"]:
        assert (
            "supports that most participants change" in between_conditions(conditions, method=method).verdict
        )
    assert (
        "supports that most participants keep"
        in between_conditions(conditions, families={"f": [0, 1]}).verdict
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: group_bms(table, families={"f": ["a", "bb"]}), "'bb', which is not compared"),
        (lambda table: group_bms(table, families={"f": ["a"], "g": ["a"]}), "only one family"),
        (lambda table: group_bms(table, families={"f": "ab"}), "needs a list"),
        (lambda table: group_bms(table, families={"c": ["a", "b"]}), "name of a model outside"),
        (lambda table: group_bms(table, families={"f": ["a", "b", "c"]}), "every model"),
        (lambda table: group_bms(table, families=[["a", "b"]]), "by name"),
        (lambda table: group_bms(table, seed=-1), "seed"),
        (lambda table: group_bms(np.zeros((10_000, 11)), method="exact"), "up to 100,000"),
        (lambda table: between_groups([table]), "two or more groups"),
        (lambda table: between_groups(table), "two or more groups"),
        (lambda table: between_groups({"x": table, "y": table[["a", "b"]]}), "'c' is in group 'x' but not"),
        (lambda table: between_groups({"x": table, "y": table * np.nan}), "In group 'y'"),
        (lambda table: between_conditions([table[:1], table]), "participant '1' is in condition '1' but not"),
        (lambda table: between_conditions([table] * 7), "1,024 sequences"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(CogfitError, match=message):
        call(pd.DataFrame(np.zeros((2, 3)), columns=["a", "b", "c"]))
