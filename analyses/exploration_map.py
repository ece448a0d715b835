"""Figure 6.3 of Binz's Principles of Human Learning: a map of how people and RL3 explore.

    pip install ".[analyses]"
    python analyses/exploration_map.py DATA --out map.png

Each participant, and each network of the RL3 ladder, is placed by its weights in the hybrid model. The map is a
UMAP embedding of the standardised weights, and the participants' clusters come from mean shift on that map.
"""

import argparse
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.cluster import MeanShift
from umap import UMAP

import cogfit

TERMS = {"value_weight": "V", "uncertainty_weight": "RU", "thompson_weight": "V / TU"}
FILTER = {"prior_mean": 0, "prior_variance": 100, "noise_variance": 10}
"""The filter of Gershman's analysis, which the thesis follows. It suits rewards like those of its task."""


def network_weights() -> pd.DataFrame:
    """The hybrid's weights for each network on its own, acting greedily on the thesis's task."""
    ladder = cogfit.get_model("rl3").bind(cogfit.sample_trials(cogfit.Bandit(), 200).design_of(None)).ladder
    alone = (replace(ladder, networks=(network,)) for network in ladder.networks)
    greedy = {"inverse_temperature": 100}
    profiles = [
        cogfit.exploration_profile(one, None, greedy, episodes=200, filter_settings=FILTER) for one in alone
    ]
    return pd.concat(profiles, ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--out", default="exploration_map.png")
    options = parser.parse_args()
    fit = cogfit.fit(cogfit.read_trials(options.data), "hybrid", fix=FILTER)
    people, networks = fit.parameters.loc[~fit.separated, list(TERMS)], network_weights()
    weights = pd.concat([people, networks[list(TERMS)]])
    places = UMAP(random_state=0, n_jobs=1).fit_transform(
        ((weights - people.mean()) / people.std()).to_numpy()
    )
    of_people, of_networks = np.split(places, [len(people)])
    cluster = MeanShift().fit_predict(of_people) + 1
    print(f"{len(people)} participants; {fit.separated.sum()} left out for separated choices")
    print(people.groupby(cluster).mean().assign(n=np.bincount(cluster)[1:]).rename_axis("cluster").round(3))

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    width = 0.8 / cluster.max()
    for number in np.unique(cluster):
        left.scatter(*of_people[cluster == number].T, label=f"Cluster {number}")
        members = people[cluster == number]
        right.bar(np.arange(3) + (number - 0.5) * width - 0.4, members.mean(), width, yerr=members.sem())
    middle.scatter(*of_people.T, color="lightgrey", label="People")
    dots = middle.scatter(*of_networks.T, c=np.log2(networks["beta"]), marker="^", label="RL3 networks")
    figure.colorbar(dots, label=r"$\log_2 \beta$")
    for axes, title in ((left, "People"), (middle, "People and RL3")):
        axes.set(title=title, xlabel="UMAP 1", ylabel="UMAP 2", xticks=[], yticks=[])
        axes.legend()
    right.set(title="Clusters' weights", ylabel="Mean and standard error", xticks=range(3))
    right.set_xticklabels(TERMS.values())
    figure.savefig(options.out, dpi=150)


if __name__ == "__main__":
    main()
