"""How a study was saved, labelled or measured changes no result."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_samples import WAYS, paired_study

import cogfit
from cogfit.cli import main

CUES = ["x1", "x2", "x3"]
SEEDS = st.integers(0, 1000)


def evidence(data, **keywords):
    return cogfit.compare(cogfit.read_trials(data, **keywords), ["guess", "io", "ew"]).evidence


def assert_close(one, other):
    pd.testing.assert_frame_equal(one, other, rtol=0, atol=1e-5)


def evidence_file(data, folder):
    with pytest.raises(SystemExit) as stop:
        main(["compare", str(data), "--models", "guess,io,ew", "--out", str(folder)])
    assert stop.value.code == 0
    return (folder / "evidence.csv").read_bytes()


@pytest.fixture(scope="module")
def plain_evidence(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return evidence_file(WAYS["comma"](paired_study(), folder), folder / "out")


@pytest.mark.parametrize("way", [way for way in WAYS if "frame" not in way])
def test_every_format_writes_the_same_evidence_file(way, plain_evidence, tmp_path):
    (tmp_path / "data").mkdir()
    assert evidence_file(WAYS[way](paired_study(), tmp_path / "data"), tmp_path / "out") == plain_evidence


@settings(max_examples=8)
@given(
    seed=SEEDS,
    way=st.sampled_from(["comma", "xlsx", "JSON", "nullable frame"]),
    labels=st.sampled_from([("A", "B"), (1, 2), (2, 1), (1, 0), (0, 1), (1, -1), ("j", "f"), (True, False)]),
)
def test_relabelled_options_give_the_same_evidence(seed, way, labels):
    frame = paired_study(seed)
    coding = dict(zip(["left", "right"], labels, strict=True))
    relabelled = frame.assign(choice=frame.choice.map(coding), winner=frame.winner.map(coding))
    with tempfile.TemporaryDirectory() as folder:
        assert_close(evidence(WAYS[way](relabelled, Path(folder))), evidence(frame))


@settings(max_examples=5)
@given(seed=SEEDS, powers=st.lists(st.integers(-6, 6), min_size=3, max_size=3))
def test_other_units_give_the_same_evidence(seed, powers):
    frame = paired_study(seed)
    together = frame.assign(**frame[CUES] * 10.0 ** powers[0])
    apart = frame.assign(**frame[CUES] * 10.0 ** np.array(powers))
    assert_close(evidence(together), evidence(frame))
    assert_close(evidence(apart, scale="each"), evidence(frame, scale="each"))


@settings(max_examples=8)
@given(order=st.permutations(range(30)))
def test_predictions_come_in_the_order_of_the_users_rows(order):
    model, frame = cogfit.get_model("io"), paired_study().rename(columns={"task": "episode"})
    in_order = model.predict_choice_probs(cogfit.read_trials(frame))
    # An ideal observer starts each episode at chance, and only there.
    assert (np.isclose(in_order[:, 0], 0.5) == (frame.trial == 1)).all()
    np.testing.assert_allclose(model.predict_choice_probs(frame.iloc[order]), in_order[order], atol=1e-9)
