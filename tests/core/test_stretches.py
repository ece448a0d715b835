import numpy as np
import pytest
from numpy.testing import assert_allclose

import cogfit
from cogfit import Model, Param, softmax
from cogfit.core.likelihood import log_likelihoods, pointwise_log_likelihoods


class Learner(Model):
    paradigm = "bandit"
    params = {"rate": Param(0, 1, 0.3)}

    def start(self, p, trial):
        return {"q": np.zeros(trial.available.shape), "count": np.zeros(trial.lanes)}

    def gain(self, state, trial):
        return 3

    def predict(self, p, state, trial):
        self.calls.append(trial.lanes)
        return softmax(self.gain(state, trial) * state["q"] + trial.previous)

    def update(self, p, state, trial):
        q = state["q"]
        return {"q": q + p.rate * trial.chosen * (trial.reward - q), "count": state["count"] + 1}


class ReadsStep(Learner):
    def gain(self, state, trial):
        return 3 + (trial.step == 70)


class CountsInOneLane(Learner):
    def gain(self, state, trial):
        return state["count"][0] / 20


def ragged(task, agent):
    frame = cogfit.get_model(agent).simulate(cogfit.sample_trials(task, 2, 3))
    frame = frame[frame.trial <= 100 - 17 * frame.participant.astype(int) % 40]
    return frame.assign(half=frame.trial % 2)


def assert_as_trial_by_trial(model, trials):
    who, rng = np.array([2, 0, 1, 0]), np.random.default_rng(0)
    params = {
        name: np.full(4, each.value) * (1 if each.setting else rng.uniform(0.5, 1, 4))
        for name, each in model.params.items()
    }
    pointwise = pointwise_log_likelihoods(model, trials, who, params, 0)[1]
    each = np.split(pointwise, np.cumsum(np.diff(trials.row_offsets)[who])[:-1])
    getattr(model, "calls", []).clear()
    assert_allclose(log_likelihoods(model, trials, who, params, 0), [own.sum() for own in each], rtol=1e-12)


@pytest.mark.parametrize(
    ("kind", "together"), [(Learner, True), (ReadsStep, False), (CountsInOneLane, False)]
)
def test_predictions_wait_for_each_other_only_where_that_changes_nothing(kind, together):
    model = kind().with_(calls=[])
    assert_as_trial_by_trial(model, cogfit.read_trials(ragged(cogfit.Bandit("reversal", trials=100), "rw")))
    assert (len(model.calls) < 10) == together


@pytest.mark.parametrize(
    ("task", "name", "reading"),
    [
        (cogfit.TwoStep(trials=100), "mbmf+sticky", {}),
        (cogfit.Bandit("reversal", trials=100), "rw-decay+sticky+lapse", {"stimulus": "half"}),
        (cogfit.Bandit("reversal", trials=100), "rw+kernel+learning_rate~half", {}),
    ],
)
def test_stages_stimuli_and_terms_are_scored_as_trial_by_trial(task, name, reading):
    fit = cogfit.fit(cogfit.read_trials(ragged(task, name.split("+")[0]), **reading), name)
    (problem,) = fit.problems
    assert_as_trial_by_trial(problem.model, problem.trials)
