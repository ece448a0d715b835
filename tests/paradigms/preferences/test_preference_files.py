"""How files of offers and gambles are read, and what is refused."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cogfit import DataError, DelayedRewards, Gambles, get_model, read_trials, sample_trials

OFFERS = pd.DataFrame({"subject": 1, "ss": [10, 12, 15], "ll": [20, 30, 16], "wait": [7, 30, 90]})
OFFERED = {"amounts": "ss,ll", "delays": "0,wait"}
BETS = pd.DataFrame(
    {"subject": 1, "gain": [10, 12, 8], "loss": [-5, -9, 0], "cert": [0, 0, 3], "gamble": [1, 0, 1]}
)


def chose_later(trials):
    return (trials.response == trials.stimuli["delays"].argmax(axis=0)).tolist()


@pytest.mark.parametrize("order", [OFFERED, {"amounts": "ll,ss", "delays": "wait,0"}])
@pytest.mark.parametrize(
    "choice",
    [
        {"choice": ["LL", "SS", "LL"]},
        {"choice": ["later", "now", "later"]},
        {"chose_later": [1, 0, 1]},
        {"ChoseSooner": [False, True, False]},
    ],
)
def test_words_say_which_option_was_chosen_in_either_order(order, choice):
    frame = OFFERS.assign(**choice)
    trials = read_trials(frame, **order)
    assert chose_later(trials) == [True, False, True]
    assert chose_later(read_trials(frame, spec=trials.reading.spec)) == [True, False, True]


def test_the_later_option_may_change_sides():
    sides = {"amount_left": [10, 30], "amount_right": [20, 12], "delay_left": [0, 9], "delay_right": [5, 0]}
    for choice in ({"choice": ["right", "left"]}, {"chose_later": 1}):
        frame = pd.DataFrame(sides | choice)
        assert chose_later(trials := read_trials(frame)) == [True, True]
        assert chose_later(read_trials(frame, spec=trials.reading.spec)) == [True, True]


def test_hbayesdms_files_need_no_flag():
    names = {"subject": "subjID", "ss": "amount_sooner", "ll": "amount_later", "wait": "delay_later"}
    assert chose_later(
        read_trials(OFFERS.rename(columns=names).assign(delay_sooner=0, choice=[1, 1, 0]))
    ) == [1, 1, 0]
    trials = read_trials(BETS.assign(outcome=[10, 0, 0]))
    assert (trials.paradigm, trials.response.tolist(), trials.reading.assumptions) == ("risk", [0, 1, 0], ())
    assert trials.stimuli["payoffs_a"].tolist() == [[10, 12, 8], [-5, -9, 0]]


def test_terse_names_are_offers_only_beside_a_later_choice():
    frame = pd.DataFrame({"X1": [1.5, 2], "T1": [0, 1], "X2": [3, 4], "T2": [2, 3]})
    assert chose_later(read_trials(frame.assign(LaterOptionChosen=[1, 0]))) == [True, False]
    with pytest.raises(DataError, match="could be differences"):
        read_trials(frame.assign(choice=["A", "B"]))


def test_blocks_need_no_flag_since_nothing_is_learned():
    trials = read_trials(OFFERS.assign(choice=list("ABA"), block=[1, 1, 2], trial=[1, 2, 1]), **OFFERED)
    assert (trials.lengths.tolist(), trials.reading.assumptions) == ([3], ())


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"choice": [0, 1, 0]}, {}, "which label is option A"),
        ({"choice": ["A", "B", "timeout"]}, {}, "--missing"),
        ({"choice": ["SS", "LL", "SS"]}, {"options": "LL,SS"}, "that is option B"),
        ({"choice": ["surely A", "maybe A", "B"]}, {}, "join them with --derive"),
        ({}, {"options": "A,B,C"}, "two options"),
        ({}, {"delays": "wait,0"}, "never the larger"),
        ({}, {"delays": "wait,wait"}, "never differ"),
        ({}, {"delays": "wait"}, "one entry for option A"),
        ({}, {"delays": None}, "--delays A,B"),
        ({}, {"amounts": "ss,lll"}, "no column 'lll'"),
        ({"wait": [7, -1, 3]}, {}, "cannot be negative"),
        ({"ll": [20, None, 16]}, {}, "--where"),
        ({"ll": ["$20", "€30", "$16"]}, {}, "not a number"),
        ({"ll": ["980", "1.200", "1.000"]}, {}, "decimals or thousands"),
    ],
)
def test_offers_that_are_refused(changes, flags, message):
    with pytest.raises(DataError, match=message):
        read_trials(OFFERS.assign(**{"choice": list("ABA"), **changes}), **OFFERED | flags)


@pytest.mark.parametrize(("task", "name"), [(DelayedRewards(), "hyperbolic"), (Gambles(), "prospect")])
def test_simulated_files_read_back_and_exchanged_labels_do_not(task, name, tmp_path):
    design = sample_trials(task, 1, 4)
    frame = get_model(name).simulate(design)
    frame.to_csv(tmp_path / "people.csv", index=False)
    trials = read_trials(tmp_path / "people.csv")
    assert all(np.allclose(trials.stimuli[key], design.stimuli[key]) for key in design.stimuli)
    assert (trials.response == (frame["choice"] == "B")).all()
    frame.assign(choice=np.where(trials.response, "A", "B")).to_csv(tmp_path / "people.csv", index=False)
    with pytest.raises(DataError, match='other way round, add --options "B,A"'):
        read_trials(tmp_path / "people.csv")
    assert not read_trials(tmp_path / "people.csv", options="B,A").reading.assumptions[1:]
    assert "right way round" in read_trials(tmp_path / "people.csv", options="A,B").reading.assumptions[-1]


def test_a_positive_loss_is_a_loss_and_the_verdict_says_so():
    frame = BETS.assign(loss=-BETS["loss"])
    for flags, losses, said in (
        ({}, [-5, -9, 0], True),
        ({"gamble_a": "gain:.5,loss", "gamble_b": "cert"}, [-5, -9, 0], True),
        ({"gamble_a": "gain:.5,-loss", "gamble_b": "cert"}, [-5, -9, 0], False),
        ({"gamble_a": "gain:.5,+loss", "gamble_b": "cert"}, [5, 9, 0], False),
    ):
        trials = read_trials(frame, **flags)
        assert trials.stimuli["payoffs_a"][1].tolist() == losses
        assert any("amounts lost" in text for text in trials.reading.assumptions) == said


def test_percentages_are_read_as_such_and_said_to_be():
    frame = BETS.assign(chance=[25, 100, 1], other=[75, 0, 99])
    for gamble in ("gain:chance,loss:other", "gain:chance,0"):
        trials = read_trials(frame, gamble_a=gamble, gamble_b="cert:1")
        assert np.allclose(trials.stimuli["probabilities_a"], [[0.25, 1, 0.01], [0.75, 0, 0.99]])
        assert "percentages" in " ".join([*trials.reading.notes, *trials.reading.assumptions])


def test_a_gamble_may_have_fewer_outcomes_on_some_trials():
    cells = {
        "a_x1": [5, 5],
        "a_p1": [0.33, 1],
        "a_x2": [9, None],
        "a_p2": [0.66, None],
        "b_x1": 6,
        "chose_b": [1, 0],
    }
    trials = read_trials(pd.DataFrame(cells))
    assert np.allclose(trials.stimuli["probabilities_a"], [[1 / 3, 1], [2 / 3, 0]])
    assert trials.response.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("changes", "gamble", "message"),
    [
        ({"loss": [5, -9, 0]}, None, "other losses are negative"),
        ({"p_win": [0.2, 0.5, 0.7]}, None, "seems to hold chances"),
        ({}, "gain:.5,-loss", "turn that into a gain"),
        ({"cost": [5, 9, 4]}, "gain:.5,cost", "nobody had a risk to weigh.*write a minus"),
        ({}, "gain,loss", "Only the last"),
        ({"p": [0.2, 0.5, 0.7]}, "gain:p", "sum to 0.2"),
        ({"p": [0.2, 0.5, 0.7]}, "gain:p,loss:p", "sum to 0.4"),
        ({"p": [20, 0.5, 70]}, "gain:p,0", "among percentages"),
        ({"p": [20, 150, 70]}, "gain:p,0", "no probability"),
        ({"p": [0.2, None, 0.7]}, "gain:p,0", "is empty"),
    ],
)
def test_gambles_that_are_refused(changes, gamble, message):
    with pytest.raises(DataError, match=message):
        read_trials(BETS.assign(**changes), gamble_a=gamble, gamble_b=gamble and "cert")


def discounters(n_rows=200, sign=1, rate=0.02):
    """Offers whose later option is B, and whether a hyperbolic discounter chose it."""
    rng = np.random.default_rng(3)
    large, wait = rng.integers(20, 100, n_rows), rng.choice([7, 30, 90, 180], n_rows)
    small = np.round(large * rng.uniform(0.2, 0.95, n_rows))
    later = rng.random(n_rows) < expit(0.4 * sign * (large / (1 + rate * wait) - small))
    columns = {"amount_a": sign * small, "amount_b": sign * large, "delay_a": 0, "delay_b": wait}
    return pd.DataFrame({"subject": 1, **columns}), later


def as_advised(frame, **flags):
    """Read again with the derived column that the refusal gives."""
    with pytest.raises(DataError) as refusal:
        read_trials(frame, **flags)
    derive, choice = re.search('--derive "(.*?)" --choice "(.*?)"', str(refusal.value)).groups()
    return read_trials(frame, derive=derive, choice=choice)


@pytest.mark.parametrize(("codes", "options"), [((1, 2), None), ((2, 1), None), ((0, 1), "0,1")])
def test_codes_for_sooner_and_later_are_not_taken_for_sides(codes, options):
    frame, later = discounters()
    for stem in ("amount", "delay"):
        pair = [f"{stem}_a", f"{stem}_b"]
        frame[pair] = np.where(np.arange(len(frame))[:, None] % 2, frame[pair], frame[pair[::-1]])
    frame["choice"] = np.where(frame.index, np.take(codes, 1 * later), np.nan)
    trials = as_advised(frame, options=options)
    assert chose_later(trials)[1:] == later[1:].tolist()
    assert not trials.scored[0]


def test_people_whose_column_has_an_unusual_name_are_not_pooled():
    frame, later = discounters()
    frame = frame.drop(columns="subject").assign(
        later=later, who=np.arange(200) // 50, trial=np.arange(200) % 50
    )
    with pytest.raises(DataError, match="'trial' restarts, as for a new person"):
        read_trials(frame)
    with pytest.raises(DataError, match="'trial' restarts, as for a new person"):
        read_trials(frame.assign(session=1))
    assert len(read_trials(frame.rename(columns={"who": "session"})).participants) == 1
    with pytest.raises(DataError, match="'ResponseId' seems to name 4 people"):
        read_trials(frame.drop(columns="trial").rename(columns={"who": "ResponseId"}))
    assert len(read_trials(frame, participant="who").participants) == 4
    assert len(read_trials(frame, participant="none").participants) == 1


def test_the_remedy_for_a_misleading_name_works():
    frame, later = discounters()
    assert chose_later(as_advised(frame.assign(chose_later=1 - later))) == later.tolist()


def test_exchanged_labels_show_in_one_questionnaire_and_where_every_gamble_is_favourable():
    frame, later = discounters(27)
    with pytest.raises(DataError, match="other way round"):
        read_trials(frame.assign(choice=2 - later))
    gain, loss = np.mgrid[21:50:2, 5:21:2].reshape(2, -1)
    bets = pd.DataFrame({"subject": 1, "gain": gain, "loss": -loss, "choice": 1 + (gain > 3 * loss)})
    with pytest.raises(DataError, match="other way round"):
        read_trials(bets, gamble_a="gain:.5,loss", gamble_b="0")


def test_impatience_for_gains_and_losses_alike_is_no_sign_of_exchanged_labels():
    parts = [discounters(sign=sign, rate=0.3) for sign in (1, -1)]
    frame = pd.concat([offers.assign(choice=1 + later) for offers, later in parts], ignore_index=True)
    assert read_trials(frame).reading.assumptions == ()


def test_delayed_losses_may_be_positive_in_the_file():
    frame = OFFERS.assign(choice=list("ABA"), loss_now=OFFERS["ss"], loss_later=OFFERS["ll"])
    for amounts, said in (("-ss,-ll", False), ("loss_now,loss_later", True)):
        trials = read_trials(frame, amounts=amounts, delays="0,wait")
        for each in (trials, read_trials(frame, spec=trials.reading.spec)):
            assert each.stimuli["amounts"].tolist() == [[-10, -12, -15], [-20, -30, -16]]
            assert bool(each.reading.assumptions) == said


def test_currency_and_percent_signs_are_read():
    cells = {"gain": ["$1,000.50", "$12", "$8"], "loss": ["-5 €", "-9 €", "0"], "p": ["25%", "0.5 %", "100%"]}
    trials = read_trials(BETS.assign(**cells), gamble_a="gain:p,loss", gamble_b="cert:50%,$1")
    assert trials.stimuli["payoffs_a"].tolist() == [[1000.5, 12, 8], [-5, -9, 0]]
    assert np.allclose(trials.stimuli["probabilities_a"][0], [0.25, 0.005, 1])
    assert (trials.stimuli["probabilities_b"] == 0.5).all()


def test_gambles_to_accept_need_no_flag_and_two_files_teach_nothing(tmp_path):
    for name, accept in (("a", [1, 0, 1]), ("b", [0, 0, 1])):
        BETS[["subject", "gain", "loss"]].assign(accept=accept).to_csv(tmp_path / f"{name}.csv", index=False)
    trials = read_trials([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert trials.response.tolist() == [0, 1, 0, 1, 1, 0]
    said = " ".join(trials.reading.assumptions)
    assert "50/50" in said and "one person's" in said and "Learning" not in said
