import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogfit
from cogfit import Param
from cogfit.core.likelihood import PARTS, log_likelihoods, pointwise_log_likelihoods
from cogfit.core.subsets import excerpts
from cogfit.fitting import continuous
from cogfit.fitting.derivatives import from_slopes, measured
from cogfit.fitting.scouting import maximise_by_scouts
from cogfit.fitting.space import Space


def likelihood(objective):
    """With slopes that cancel between its parts, as those of noisy trials do."""

    def in_any_form(jobs, points, in_parts=False):
        value = objective(jobs, points)
        return np.vstack([value, 5 * points.T, -5 * points.T]) if in_parts else value

    return in_any_form


@given(st.integers(0, 999))
def test_a_stencil_measures_a_quadratic_from_inside_the_cube(seed):
    rng = np.random.default_rng(seed)
    root, point = rng.normal(size=(4, 4)), rng.uniform(-0.2, 1.2, (3, 4)).clip(0, 1)
    hessian, jobs = -root @ root.T, np.arange(3)

    def objective(jobs, points):
        assert ((points >= 0) & (points <= 1)).all()
        return np.einsum("ni,ij,nj->n", points, hessian, points) / 2

    rough, full = from_slopes(likelihood(objective), jobs, point), measured(objective, jobs, point, 1e-3)
    for found in (rough, full):
        np.testing.assert_allclose(found[0], objective(jobs, point), atol=1e-12)
        np.testing.assert_allclose(found[1], point @ hessian, atol=1e-4)
    np.testing.assert_allclose(full[2], np.broadcast_to(hessian, (3, 4, 4)), atol=1e-3)


def test_slopes_give_the_information_of_a_coin():
    heads = np.arange(40) < 10

    def coin(jobs, points, in_parts):
        return np.log(np.where(heads[:, None], points[:, 0], 1 - points[:, 0]))

    _, gradient, hessian = from_slopes(coin, np.arange(1), np.array([[0.25]]))
    assert gradient.item() == pytest.approx(0, abs=1e-3)
    assert hessian.item() == pytest.approx(-40 / (0.25 * 0.75), rel=1e-4)


@given(st.integers(0, 999), st.integers(3, 5))
def test_a_narrow_top_on_a_face_beats_a_broad_one_inside(seed, dimensions):
    rng = np.random.default_rng(seed)
    broad, narrow = rng.uniform(0.2, 0.4, (2, dimensions)), rng.uniform(0.7, 0.9, (2, dimensions))
    narrow[:, 0] = 1

    def objective(jobs, points):
        lower = -5 * ((points - broad[jobs]) ** 2).sum(axis=1)
        return np.maximum(lower, 1 - 25 * ((points - narrow[jobs]) ** 2).sum(axis=1))

    found = maximise_by_scouts(likelihood(objective), 2, dimensions, 512, 48)
    np.testing.assert_allclose(found.point, narrow, atol=1e-3)
    assert found.converged.all()


def test_a_top_on_a_kink_beside_a_region_without_likelihood():
    def objective(jobs, points):
        value = -20 * np.abs(points[:, 0] - 0.4) - 30 * ((points[:, 1:] - 0.55) ** 2).sum(axis=1)
        return np.where(points[:, 1] > 0.6, -np.inf, value)

    assert maximise_by_scouts(likelihood(objective), 1, 3, 256, 48).value[0] == pytest.approx(0, abs=1e-4)


def test_a_parameter_can_ask_for_even_ratios_down_to_small_values():
    space = Space.of({"rate": Param.rate(even_below=1e-3)}, {}, {})
    tenth, half = space.from_cube(np.array([[0.1], [0.5]]))["rate"]
    assert tenth < 1e-3 < half < 0.03
    np.testing.assert_allclose(space.to_cube({"rate": np.array([tenth, half])}).ravel(), [0.1, 0.5])


def test_tops_are_ranked_by_all_the_data_and_not_by_the_rehearsal():
    def two_tops(first, second):
        return likelihood(
            lambda jobs, points: np.maximum(
                first - 20 * ((points - 0.2) ** 2).sum(axis=1),
                second - 20 * ((points - 0.8) ** 2).sum(axis=1),
            )
        )

    found = maximise_by_scouts(two_tops(0, 30), 2, 3, 128, 16, rehearsal=two_tops(5, 0))
    assert found.value == pytest.approx(30)


@pytest.fixture(scope="module")
def reversals():
    design = cogfit.sample_trials(cogfit.Bandit("reversal", trials=80), 1, 8)
    values = {"inverse_temperature": 5, "stickiness": 0.5, "lapse": 0.1}
    return cogfit.read_trials(cogfit.get_model("rw-dual+sticky+lapse").simulate(design, values))


def test_no_rule_makes_a_fit_worse(reversals):
    plain, sticky, lapse, both = (
        cogfit.fit(reversals, f"rw-dual{rules}").log_likelihood
        for rules in ("", "+sticky", "+lapse", "+sticky+lapse")
    )
    assert (np.minimum(sticky, lapse) > plain - 1e-4).all()
    assert (both > np.maximum(sticky, lapse) - 1e-4).all()


@pytest.mark.parametrize("name", ["rw+sticky", "ew", "itch"])
def test_the_parts_of_a_likelihood_are_its_trials_dealt_out(name):
    task = {"rw+sticky": cogfit.Bandit("reversal", trials=50), "ew": cogfit.Environment(told="direction")}
    design = cogfit.sample_trials(task.get(name) or cogfit.DelayedRewards(), 3, 2)
    trials = cogfit.read_trials(cogfit.get_model(name).simulate(design))
    (problem,) = cogfit.fit(trials, name).problems
    model, who = problem.model, np.array([1, 0, 1])
    values = {key: np.full(3, param.value) for key, param in model.params.items()}
    rows, pointwise = pointwise_log_likelihoods(model, problem.trials, who, values, 0)
    expected = np.zeros((PARTS, 3))
    np.add.at(expected, (rows % PARTS, np.arange(3).repeat(len(rows) // 3)), pointwise)
    np.testing.assert_allclose(
        log_likelihoods(model, problem.trials, who, values, 0, in_parts=True), expected
    )


def test_excerpts_are_spread_over_a_long_session_and_keep_a_short_one_whole():
    frame = pd.DataFrame({"participant": [1] * 100 + [2] * 15, "choice": np.arange(115) % 2})
    trials = cogfit.read_trials(frame.assign(reward=np.arange(115.0)), reward="reward")
    some = excerpts(trials, 10, 25)
    assert some.outcomes["reward"][some.offsets[:-1]].tolist() == [0, 40, 80, 100, 110]
    assert (some.lengths.tolist(), some.owner.tolist()) == ([10, 10, 10, 10, 5], [0, 0, 0, 1, 1])


def test_a_rehearsed_fit_ends_on_a_top_of_all_the_trials(reversals, monkeypatch):
    usual = cogfit.fit(reversals, "rw+sticky")
    for name, value in {"MANY_TRIALS": 80, "REHEARSED_TRIALS": 60, "EXCERPT_TRIALS": 20}.items():
        monkeypatch.setattr(continuous, name, value)
    np.testing.assert_allclose(
        cogfit.fit(reversals, "rw+sticky").log_likelihood, usual.log_likelihood, atol=1e-4
    )


def test_a_model_with_gaps_is_fitted_to_people_whose_best_fit_lies_beside_one():
    design = cogfit.sample_trials(cogfit.Bandit("reversal", trials=150), 1, 20, 7)
    values = {"inverse_temperature": 20, "stickiness": 1, "lapse": 0.2}
    trials = cogfit.read_trials(cogfit.get_model("rw-dual+sticky+lapse").simulate(design, values))
    fit = cogfit.fit(trials, "hgf")
    assert (fit.log_likelihood > cogfit.get_model("hgf").log_likelihood(trials)).all()


def test_the_graded_screen_finds_what_a_dense_one_does():
    design = cogfit.sample_trials(cogfit.Environment(told="direction"), 6, 4)
    trials = cogfit.read_trials(cogfit.get_model("ss").simulate(design, {"sigma": 0.3}))
    for name in ("ss", "sc"):
        fit, sigma = cogfit.fit(trials, name), np.geomspace(0.01, 10, 513)
        dense = log_likelihoods(
            fit.problems[0].model, trials, np.arange(4).repeat(513), {"sigma": np.tile(sigma, 4)}, 0
        )
        assert (fit.log_likelihood > dense.reshape(4, -1).max(axis=1) - 1e-6).all()


def test_with_a_rule_it_finds_what_a_dense_grid_of_both_parameters_does():
    design = cogfit.sample_trials(cogfit.Environment(told="direction"), 6, 2)
    trials = cogfit.read_trials(cogfit.get_model("ss+lapse").simulate(design, {"sigma": 0.3, "lapse": 0.2}))
    fit = cogfit.fit(trials, "ss+lapse")
    grid = np.meshgrid(np.arange(2), np.geomspace(0.01, 10, 513), np.linspace(0, 0.6, 7), indexing="ij")
    who, sigma, lapse = map(np.ravel, grid)
    dense = log_likelihoods(fit.problems[0].model, trials, who, {"sigma": sigma, "lapse": lapse}, 0)
    assert (fit.log_likelihood > dense.reshape(2, -1).max(axis=1) - 1e-6).all()


def slow_habit(seed, n=5000):
    """Choices by a delta rule and a very slow kernel, and their log-likelihood."""
    rng, value, habit, rows, total = np.random.default_rng(seed), np.full(2, 0.5), np.zeros(2), [], 0.0
    for best in np.cumsum(rng.random(n) < 0.02) % 2:
        second = 1 / (1 + np.exp(-np.diff(4 * value + 2.5 * habit)[0]))
        choice = int(rng.random() < second)
        reward = int(rng.random() < (0.7 if choice == best else 0.3))
        total += np.log(second if choice else 1 - second)
        value[choice] += 0.3 * (reward - value[choice])
        habit += 0.001 * (np.eye(2)[choice] - habit)
        rows.append((seed, choice + 1, reward))
    return pd.DataFrame(rows, columns=["participant", "choice", "reward"]), total


def test_a_very_slow_habit_is_found_in_a_long_session():
    frames, at_truth = zip(*map(slow_habit, (1, 18)), strict=True)
    assert (cogfit.fit(pd.concat(frames), "rw+kernel").log_likelihood > list(at_truth)).all()
