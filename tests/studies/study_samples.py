"""Small models whose behaviour has closed forms, and studies of them."""

import numpy as np
import pandas as pd

import cogfit
from cogfit import Model, Param


class Coin(Model):
    """Chooses A at a fixed rate."""

    name = "coin"
    paradigm = ("paired", "bandit")
    params = {"rate": Param.rate()}
    uses_choices = False

    def predict(self, p, state, trial):
        return np.stack([p.rate, 1 - p.rate])


def coin(rate, name):
    return Coin().with_(name=name, params={"rate": Param(0, 1, rate, setting=True)})


def coin_study(counts, n_trials=20, episodes=1):
    """Participant i chooses A on the first ``counts[i]`` trials."""
    rng = np.random.default_rng(0)
    trial = np.tile(np.arange(n_trials), len(counts))
    frame = pd.DataFrame(
        {
            "participant": np.repeat([f"p{i}" for i in range(len(counts))], n_trials),
            "episode": trial * episodes // n_trials,
            "x1": rng.normal(size=len(trial)),
            "x2": rng.normal(size=len(trial)),
            "choice": np.where(trial < np.repeat(counts, n_trials), "A", "B"),
            "winner": rng.choice(["A", "B"], len(trial)),
        }
    )
    return cogfit.read_trials(frame, episode="episode", trial="none", cues="x1,x2", outcome="winner")


def bandit_frame(kind="gaussian", participants=6, episodes=8, **task):
    """Choices of a delta rule, without the unchosen arms' payoffs."""
    design = cogfit.sample_trials(cogfit.Bandit(kind, **task), episodes, participants)
    frame = cogfit.get_model("rw").simulate(design)
    reward = frame.payoff_1.where(frame.choice.astype(str) == "1", frame.payoff_2)
    return frame[["participant", "episode", "trial", "choice"]].assign(reward=reward)
