"""Specs, and frames that read back without one."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_samples import assert_mentions, assert_same, paired_study, refusal

from cogfit.reading import read_trials, to_frame
from cogfit.reading.settings import as_toml

KINDS = {
    "paired": {"cues": "u,v", "choice": "key", "outcome": "truth", "options": "j,f", "weights": "2,-1"},
    "paired without outcomes": {
        "cues_a": "u",
        "cues_b": "v",
        "choice": "key",
        "options": "f,j",
        "scale": "none",
    },
    "bandit": {"choice": "key", "reward": "u"},
    "bandit with payoffs": {"choice": "key", "payoffs": "u,v", "options": "j,f", "full_feedback": "w > 0"},
    "bandit with gaps": {"choice": "key", "payoffs": "u,gappy", "options": "j,f", "full_feedback": "w > 0"},
    "category": {"features": "v,u", "choice": "key", "outcome": "truth", "options": "j,f"},
    "regression": {"features": "u,v", "response": "said", "outcome": "w"},
}


def messy_study(seed):
    """Shuffled rows with missed, forced and untaught trials, under names that are not usual."""
    rng = np.random.default_rng(seed)
    row = np.arange(60)
    frame = pd.DataFrame(rng.normal(size=(60, 4)), columns=["u", "v", "w", "said"])
    frame = frame.assign(who=np.where(row < 36, "007", "NA"), part=np.where(row % 2, "b", "a"), n=row)
    frame = frame.assign(arm=np.where(row < 36, "drug", "none"), mode=rng.integers(5, size=60))
    frame = frame.assign(key=rng.choice(["f", "j"], 60), truth=rng.choice(["f", "j", None], 60))
    frame["gappy"] = frame.v.where((frame.key == "f") | (frame.w > 0))
    frame.loc[rng.random(60) < 0.1, ["key", "said"]] = None
    return frame.sample(frac=1, random_state=seed)


def read_messy(seed, kind):
    shared = {"participant": "who", "episode": "part", "trial": "n", "group": "arm"}
    return read_trials(messy_study(seed), forced="mode == 0", feedback="mode != 1", **shared, **KINDS[kind])


@given(seed=st.integers(0, 1000))
@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_of_trials_reads_back_unaided(kind, seed):
    trials = read_messy(seed, kind)
    again = read_trials(to_frame(trials))
    assert_same(trials, again)
    assert again.cues == trials.cues
    assert again.index.equals(trials.index)
    np.testing.assert_array_equal(again.input_order, trials.input_order)


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_of_trials_reads_back_from_csv(kind, tmp_path):
    trials = read_messy(0, kind)
    to_frame(trials).to_csv(tmp_path / "simulated.csv", index=False)
    assert_same(trials, read_trials(tmp_path / "simulated.csv", scale=KINDS[kind].get("scale")))


@pytest.mark.parametrize("kind", KINDS)
def test_the_spec_of_a_reading_repeats_it(kind, tmp_path):
    trials = read_messy(0, kind)
    (tmp_path / "design.toml").write_text(as_toml(trials.reading.spec))
    again = read_trials(messy_study(0), spec=tmp_path / "design.toml")
    assert_same(trials, again)
    assert (again.cues, again.options, again.reading.spec) == (
        trials.cues,
        trials.options,
        trials.reading.spec,
    )


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_survives_the_toml_and_is_safe_to_print(text):
    written = as_toml({"choice": text, "cues": [text]})
    assert tomllib.loads(written) == {"format_version": 1, "choice": text, "cues": [text]}
    assert all(line.isprintable() for line in written.split("\n"))


def test_a_column_with_a_comma_in_its_name_survives_the_spec():
    frame = pd.DataFrame({"size, cm": [1, -2], "choice": ["A", "B"]})
    assert read_trials(frame, spec=read_trials(frame, cues=["size, cm"]).reading.spec).cues.names == (
        "size, cm",
    )


def test_keywords_override_a_spec_but_add_to_its_filters():
    trials = read_trials(
        paired_study(), spec={"cues": "x1", "where": "trial > 1"}, cues="x2", where="trial < 5"
    )
    assert (trials.cues.names, set(trials.source.trial)) == (("x2",), {2, 3, 4})


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('partcipant = "id"', ["spec key 'partcipant'", "Did you mean 'participant'"]),
        ("", ["design.toml is empty"]),
        ("format_version = 2", ["format_version '2'", "Upgrade"]),
        ("choice = decision", ["design.toml", "not valid TOML", "line 1"]),
        ('choice = ["a", "b"]', ["--choice takes one value"]),
        ('[cues]\nx = "1"', ["--cues takes text"]),
        ('told = "everything"', ["--told", "ranking"]),
    ],
)
def test_a_faulty_spec_is_refused(text, parts, tmp_path):
    (tmp_path / "design.toml").write_text(text + "\n")
    assert_mentions(refusal(read_trials, paired_study(), spec=tmp_path / "design.toml"), *parts)


def test_an_unknown_keyword_or_absent_spec_is_refused(tmp_path):
    assert "Did you mean 'cues_a'" in refusal(read_trials, paired_study(), cue_a="x1")
    assert "Cannot open the spec" in refusal(read_trials, paired_study(), spec=tmp_path / "absent.toml")
