import numpy as np
import pandas as pd
import pytest

from cogfit.comparison.selection import select


def selected(rows, assumptions=()):
    return select(pd.DataFrame(rows, columns=["a", "b", "c"]), assumptions)


def test_the_group_table_counts_outright_wins_ties_and_decisive_wins():
    result = selected([[0, -9, -9], [0, -1, -9], [0, -5e-7, -9], [-2e-6, 0, -np.inf]])
    group = result.group.set_index("model")
    assert group.n_best.tolist() == [2, 1, 0]
    assert group.n_tied.tolist() == [1, 1, 0]
    assert group.n_decisive.tolist() == [1, 0, 0]
    assert group.sum_log_evidence.tolist() == pytest.approx([-2e-6, -10 - 5e-7, -np.inf])
    posterior = result.evidence.set_index(["participant", "model"]).posterior
    assert posterior[1, "a"] == pytest.approx(1 / (1 + np.exp(-1) + np.exp(-9)))
    assert posterior[3, "c"] == 0


@pytest.mark.parametrize(
    ("rows", "start"),
    [
        ([[-9, 0, -9]] * 12, "The evidence supports b as the most common"),
        ([[0, -9, -9]] * 20 + [[-500, 0, -500]], "The evidence supports a "),
        ([[0, -9, -9]] * 6 + [[-9, 0, -9]] * 4, "Inconclusive: a leads, but the evidence does not show"),
        ([[0, -9, -9]] * 8 + [[-9, -9, 0]] * 8, "Inconclusive: a and c tie as the most common"),
        ([[-9, 0, 0]] * 30, "Inconclusive: b and c tie for every participant"),
        ([[-9, 0, 5e-7]] * 300, "Inconclusive: b and c tie for every participant"),
        ([[0, -np.inf, -np.inf]] * 3, "Only a can produce the data"),
        ([[0, -9, -9]], "Of the models compared, a describes the one participant best"),
        ([[0, -2, -9]], "Inconclusive: a leads for the one participant"),
        ([[0, 0, -9]], "Inconclusive: a and b tie for the one participant"),
    ],
)
def test_verdicts(rows, start):
    assert selected(rows).verdict.startswith(start)


@pytest.mark.parametrize(
    ("rows", "pair"),
    [
        # The true posterior of a's share is proportional to (1 + 0.105 share)^30: 0.81 of it lies above 1/2.
        ([[0, -0.1, -50]] * 30, "a and b"),
        # Either twin may hold nearly all of their 400 participants: a leads with a probability near 1/2.
        ([[0, -50, -50]] * 300 + [[-50, 0, 0]] * 400, "b and c"),
    ],
)
def test_variational_overconfidence_does_not_reach_the_verdict(rows, pair):
    result = selected(rows)
    assert result.bms.pxp["a"] > 0.99
    assert result.verdict.startswith("Inconclusive: a leads")
    assert f"separate {pair} too weakly" in result.verdict


def test_the_verdict_repeats_assumptions():
    verdict = selected([[0, -9, -9]] * 12, ["Learning restarts with each task.", "1 is option A."]).verdict
    assert verdict.endswith("). Learning restarts with each task. 1 is option A.")


def test_an_impossible_model_is_named_in_a_warning():
    assert selected([[0, -1, -np.inf]] * 3).warnings[0].endswith("-inf for everybody: c.")
