"""Writes the synthetic examples beside this file: python data/make_examples.py [NAME ...]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cogfit
from cogfit.cli.tasks import parsed_task

FOLDER = Path(__file__).parent


def paired() -> pd.DataFrame:
    """Twenty simulated people see the same 30 tasks with ranked cues. Most use the single best cue."""
    tasks = cogfit.get_model("guess").simulate(cogfit.sample_trials(cogfit.Environment(told="ranking"), 30))
    tasks = tasks.round(2).rename(columns=lambda name: name.removeprefix("cue_diff_"))
    agents = [("ttb", {"sigma": 0.3})] * 14 + [("bmi", {"beta": 0})] * 4 + [("ew", {"sigma": 0.3})] * 2
    people = [
        tasks.assign(
            participant=f"sim{i + 1:02}",
            choice=cogfit.get_model(name).simulate(tasks, params, seed=i)["choice"],
            simulated_by=name,
        )
        for i, (name, params) in enumerate(agents)
    ]
    return pd.concat(people)


def bandit() -> pd.DataFrame:
    """Twelve simulated people play 15 two-armed Gaussian bandits each. Most follow an upper confidence bound."""
    agents = [("ucb", {"value_weight": 0.2, "uncertainty_weight": 0.2})] * 9 + [("rw", {})] * 3
    people = []
    for i, (name, params) in enumerate(agents):
        frame = cogfit.get_model(name).simulate(
            cogfit.sample_trials(cogfit.Bandit(), 15, seed=i), params, seed=i
        )
        reward = frame["payoff_1"].where(frame["choice"] == "1", frame["payoff_2"]).round().astype(int)
        kept = frame[["participant", "episode", "trial", "choice"]]
        people.append(kept.assign(participant=f"sim{i + 1:02}", reward=reward, simulated_by=name))
    return pd.concat(people)


def trust() -> pd.DataFrame:
    """Twelve simulated people play the trust game of docs/own-paradigm.md, learning at rates from 0.1 to 0.65."""
    rng, honesty, rows = np.random.default_rng(0), {"ash": 0.8, "birch": 0.6, "cedar": 0.2}, []
    for i in range(12):
        trusted = dict.fromkeys(honesty, 0.5)
        for trial in range(1, 91):
            partner, stake = rng.choice(list(honesty)), rng.integers(1, 6)
            invests = rng.logistic() < 0.7 * stake * (2 * trusted[partner] - 1)
            repaid = invests and rng.random() < honesty[partner]
            trusted[partner] += (0.1 + 0.05 * i) * invests * (int(repaid) - trusted[partner])
            shown = {"participant": f"sim{i + 1:02}", "trial": trial, "partner": partner, "stake": stake}
            choice = "invest" if invests else "keep"
            rows.append(
                shown | {"choice": choice, "returned": 2 * stake * repaid, "honesty": honesty[partner]}
            )
    return pd.DataFrame(rows)


def simulated(task: str, model: str, people: int, ranges: dict, episodes: int | None = None) -> pd.DataFrame:
    """People whose parameters are uniform within ``ranges``. The others keep the model's defaults."""
    generator, rng = parsed_task(task), np.random.default_rng(0)
    design = cogfit.sample_trials(generator, episodes or generator.episodes, people)
    params = pd.DataFrame({name: rng.uniform(*ends, people) for name, ends in ranges.items()})
    frame = cogfit.get_model(model).simulate(design, params.set_axis(design.participants))
    return frame.assign(participant="sim" + frame["participant"].astype(str).str.zfill(2))


def earned(frame: pd.DataFrame, first: pd.Series) -> pd.Series:
    """The payoff of the chosen one of two options."""
    return frame["payoff_1"].where(first, frame["payoff_2"]).astype("Int64")


def kept(frame: pd.DataFrame, **columns: pd.Series) -> pd.DataFrame:
    return frame[["participant", "trial"]].assign(**columns)


def iowa() -> pd.DataFrame:
    ranges = {"learning_rate": (0.05, 0.2), "curvature": (0.4, 0.8), "loss_aversion": (1.5, 3)}
    frame = simulated("iowa", "pvl-delta", 10, ranges | {"consistency": (0.8, 1.4)})
    deck = frame["choice"].astype(int) - 1
    net = np.choose(deck, frame.filter(like="payoff_").to_numpy(int).T)
    gain = np.where(deck < 2, 100, 50)
    return kept(frame, deck=np.array(list("ABCD"))[deck], won=gain, lost=gain - net)


def go_nogo() -> pd.DataFrame:
    ranges = {"sensitivity": (3, 6), "go_bias": (0.5, 1.2), "pavlovian": (0.7, 1.3), "lapse": (0.02, 0.1)}
    frame = simulated("go-nogo:showings=40", "gng+lapse", 8, ranges)
    go = frame["choice"] == "go"
    return kept(frame, image=frame["learned_stimulus"], pressed=go.astype(int), points=earned(frame, go))


def set_size() -> pd.DataFrame:
    ranges = {"capacity": (2.5, 4), "learning_rate": (0.01, 0.02), "decay": (0.05, 0.15)}
    frame = simulated("set-size:sizes=2/4/6,showings=10", "rlwm", 12, ranges)
    return kept(
        frame,
        block=frame["episode"],
        image=frame["learned_stimulus"],
        key=frame["choice"].map({"1": "j", "2": "k", "3": "l"}),
        correct=(frame["choice"] == frame["true_best_option"]).astype(int),
    )


def selection() -> pd.DataFrame:
    ranges = {"learning_rate_positive": (0.3, 0.5), "learning_rate_negative": (0.02, 0.05)}
    frame = simulated("selection:showings=40,test=4", "rw-dual", 10, ranges | {"inverse_temperature": (4, 8)})
    letters = dict(zip("123456", "ABCDEF", strict=True))
    return kept(
        frame,
        phase=np.where(frame["feedback_shown"], "train", "test"),
        left=frame["offered_option_1"].map(letters),
        right=frame["offered_option_2"].map(letters),
        chosen=frame["choice"].map(letters),
        points=earned(frame, frame["choice"] == frame["offered_option_1"]).where(frame["feedback_shown"]),
    )


def reversal() -> pd.DataFrame:
    ranges = {"learning_rate": (0.3, 0.6), "inverse_temperature": (3, 6)}
    frame, colours = simulated("serial-reversal", "rw-fictive", 12, ranges), {"1": "blue", "2": "orange"}
    return kept(
        frame,
        chosen=frame["choice"].map(colours),
        won=earned(frame, frame["choice"] == "1"),
        good_option=frame["true_best_option"].map(colours),
    )


def two_step() -> pd.DataFrame:
    ranges = {"inverse_temperature_1": (4, 8), "learning_rate_2": (0.4, 0.8), "stickiness": (0.3, 1)}
    frame = simulated("two-step", "mb+sticky", 10, ranges)
    columns = {"rocket": "choice", "planet": "final_state", "alien": "second_choice", "treasure": "reward"}
    return kept(frame, **{name: frame[column].astype(int) for name, column in columns.items()})


def delay() -> pd.DataFrame:
    frame = simulated(
        "delay", "hyperbolic", 12, {"discount_rate": (0.003, 0.06), "inverse_temperature": (0.3, 0.8)}
    )
    columns = {"money_a": "amount_a", "days_a": "delay_a", "money_b": "amount_b", "days_b": "delay_b"}
    return kept(
        frame, **{name: frame[column].round(2) for name, column in columns.items()}, choice=frame["choice"]
    )


def risk() -> pd.DataFrame:
    ranges = {"curvature": (0.7, 0.95), "loss_aversion": (1.2, 2.8), "inverse_temperature": (0.3, 0.6)}
    frame = simulated("gambles", "cpt", 8, ranges)
    return frame.drop(columns=["episode", "a_p2", "b_p2"]).convert_dtypes()


def times() -> pd.DataFrame:
    ranges = {
        "drift[1]": (0.3, 0.7),
        "drift[2]": (1.2, 1.8),
        "boundary": (1.3, 1.9),
        "non_decision": (0.25, 0.4),
    }
    frame = simulated("choice:trials=200", "ddm+drift~condition", 8, ranges)
    return kept(
        frame,
        difficulty=frame["condition"].astype(int).map({1: "hard", 2: "easy"}),
        accurate=frame["choice"],
        rt=(1000 * frame["rt"]).round().astype(int),
    )


def categories() -> pd.DataFrame:
    """Eight exemplar learners meet eight shapes. Large ones are A and small ones B, with one exception of each."""
    rng, shapes = np.random.default_rng(0), np.indices((2, 2, 2)).reshape(3, -1).T
    order = np.concatenate([rng.permutation(8) for _ in range(8 * 16)])
    design = pd.DataFrame(shapes[order], columns=["large", "dark", "round"])
    design = design.assign(
        participant=np.repeat([f"sim{i + 1:02}" for i in range(8)], 128),
        trial=np.tile(np.arange(1, 129), 8),
        category=np.array(list("BBBAAAAB"))[order],
        choice=rng.choice(list("AB"), len(order)),
    )
    trials = cogfit.read_trials(design, features=["large", "dark", "round"])
    attention = {"sensitivity_large": 5, "sensitivity_dark": 2, "sensitivity_round": 0.5}
    choices = cogfit.get_model("gcm").simulate(trials, attention | {"inverse_temperature": 3})["choice"]
    return kept(design, **design[["large", "dark", "round"]], choice=choices, category=design["category"])


def judgements() -> pd.DataFrame:
    task = "regression:features=2,trials=60,change=0.03"
    frame = simulated(task, "rw", 10, {"learning_rate": (0.1, 0.3), "response_noise": (0.2, 0.4)}, episodes=1)
    sun, rain = (20 + 5 * column for _, column in frame.filter(like="feature").items())
    guess, harvest = (50 + 10 * frame[name] for name in ("judgment", "criterion"))
    return kept(frame, sun=sun, rain=rain, estimate=guess, harvest=harvest).round(1)


def people() -> pd.DataFrame:
    """The questionnaire of the twenty people in volatility.csv."""
    anxiety = np.random.default_rng(0).integers(20, 71, 20)
    return pd.DataFrame({"participant": [f"sim{i + 1:02}" for i in range(20)], "anxiety": anxiety})


def volatility() -> pd.DataFrame:
    """People learn faster in a volatile half than in a stable one, and faster the more anxious they are."""
    rng, rows = np.random.default_rng(0), []
    for i, (name, anxiety) in enumerate(people().itertuples(index=False)):
        values, gain = np.full(2, 0.5), rng.uniform(4, 7)
        own = (anxiety - 45) / 30 + rng.normal(0, 0.3)
        for trial in range(160):
            volatile = (trial < 80) == i % 2
            rate = 1 / (1 + np.exp(-(own + (0.5 if volatile else -1.8))))
            choice = int(rng.logistic() < gain * (values[1] - values[0]))
            reward = int(rng.random() < (0.8 if choice == (volatile and trial // 16 % 2) else 0.2))
            values[choice] += rate * (reward - values[choice])
            group, phase = "control" if i < 10 else "patient", "volatile" if volatile else "stable"
            rows.append((name, group, trial + 1, phase, "AB"[choice], reward))
    return pd.DataFrame(rows, columns=["participant", "diagnosis", "trial", "phase", "choice", "reward"])


EXAMPLES = {"example": paired} | {
    make.__name__.replace("_", "-"): make
    for make in (
        *(bandit, trust, iowa, go_nogo, set_size, selection, reversal, two_step),
        *(delay, risk, times, categories, judgements, volatility, people),
    )
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or EXAMPLES:
        EXAMPLES[wanted]().to_csv(FOLDER / f"{wanted}.csv", index=False, lineterminator="\n")
