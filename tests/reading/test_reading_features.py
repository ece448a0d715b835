"""Category learning and regression."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from reading_samples import assert_mentions, refusal, table

from cogfit.reading import read_trials


def test_categories_are_sorted_and_include_one_that_is_never_chosen():
    trials = table("f1 f2 response category | 0 1 sun rain | 1 1 rain hail | 1 0 _ sun | 0 0 sun _")
    assert (trials.paradigm, trials.options) == ("category", ("hail", "rain", "sun"))
    assert (trials.response.tolist(), trials.outcomes["outcome"].tolist()) == ([2, 1, -1, 2], [1, 0, 2, -1])
    assert trials.feedback.tolist() == [True, True, True, False]
    assert trials.stimuli["features"].tolist() == [[0, 1, 1, 0], [1, 1, 0, 0]]


def test_responses_and_categories_in_different_codings_are_refused():
    assert_mentions(
        refusal(table, "f1 f2 choice category | 0 1 1 0 | 1 1 2 1"), "'2'", "'category'", "--derive"
    )


def test_correctness_gives_the_category_only_if_there_are_two():
    text = "f1 f2 choice correct | 0 1 A 0 | 1 1 B 1"
    assert table(text).outcomes["outcome"].tolist() == [1, 1]
    assert "--outcome" in refusal(table, text, options="A,B,C")


def test_one_feature_is_split_only_if_it_is_plainly_bits():
    assert table("s choice category | 01 A A | 10 B B", features="s").stimuli["features"].tolist() == [
        [0, 1],
        [1, 0],
    ]
    assert table("s choice category | 1 A A | 10 B B", features="s").stimuli["features"].tolist() == [[1, 10]]


def test_continuous_responses_make_signed_cues_features_and_y_is_not_the_target():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20, 5)), columns=["cue1", "cue2", "y", "criterion", "response"])
    frame.loc[3, "response"] = frame.loc[5, "criterion"] = np.nan
    trials = read_trials(frame)
    assert (trials.paradigm, trials.options) == ("regression", ())
    assert_array_equal(trials.outcomes["outcome"], frame.criterion)
    assert_array_equal(trials.response, frame.response)
    assert (np.flatnonzero(~trials.scored).tolist(), np.flatnonzero(~trials.feedback).tolist()) == ([3], [5])


def test_a_few_numeric_responses_could_be_categories_or_judgements():
    text = "f1 f2 response outcome | 0 1 1 2 | 1 1 2 3 | 1 0 3 1"
    assert_mentions(refusal(table, text), "--choice", "--response")
    assert table(text, choice="response").response.tolist() == [0, 1, 2]
    assert table(text, response="response").response.tolist() == [1, 2, 3]
