"""Meta-training of a ladder by Q-learning (thesis equation 6.12).

Each of several independent networks is first trained without a penalty. All its rungs then grow from it, so that
neighbouring rungs differ by their bound and not by the luck of their start. The lower rungs' betas are steered until
each earns its share of what the unpenalised rung gains over guessing.

Episodes run end to end in each lane of a batch. A step learns from the next window of trials, and passes on the state.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cogfit.networks.cell import action_values, gru_step
from cogfit.networks.ladder import guessing
from cogfit.networks.network import Network
from cogfit.networks.q_recipe import QRecipe
from cogfit.networks.rewarded import Rewarded, by_step
from cogfit.networks.training.descent import (
    PRUNING_SHARE,
    Batch,
    Plan,
    Run,
    backward,
    finite,
    on_device,
    side_by_side,
)
from cogfit.networks.training.replay import replayed
from cogfit.networks.training.rungs import Pool, exported, loss_of, pools_of
from cogfit.networks.training.stack import TORCH, Posterior, fresh_weights
from cogfit.networks.training.steering import SMOOTHING, Steering
from cogfit.networks.worlds import Training

Weights = Mapping[str, Tensor]

TARGET_STEPS = 100
RAMP_SHARE = 0.3
NEAR_TIE, TIE = 0.05, 1e-3
"""Options whose values are about this close are chosen between at random: in training, and when assessed."""
WINDOWS_A_DRAW = 97
ASSESSED_TRIALS = 300_000
FIRST_BETA, LEAST_BETA, MOST_BETA = 2.0**-11, 2.0**-20, 1.0
FULL_SPEED = 0.25
"""Beta is steered at full speed if the gain is this much above its target."""
ALIKE = 0.01
"""Of the whole ladder's span: a steered rung must differ by this much from the next."""


def q_networks(plan: Plan, recipe: QRecipe) -> tuple[Network, ...]:
    def half(run: Run) -> list[Pool]:
        return _Trainer(run, plan.training, recipe).rungs()

    halves = side_by_side(half, half, plan, 2 * (recipe.shared_steps + recipe.penalised_steps))
    pools = [first + second for first, second in zip(*halves, strict=True)]
    world = plan.training.world
    lowest = guessing(world, world.regret_of_guessing(plan.training.draw))
    *kept, top = pools[recipe.rungs :]
    kept.append([_exact(network) for network in top])
    gap = ALIKE * abs(lowest.loss - loss_of(top))
    for pool in reversed(pools[: recipe.rungs]):
        beta = float(f"{geometric_mean(network.beta for network in pool):.4g}")
        is_new = beta > max(recipe.fixed_betas) and all(beta != other[0].beta for other in kept)
        if is_new and loss_of(kept[0]) + gap < loss_of(pool) < lowest.loss - gap:
            kept.insert(0, [replace(network, beta=beta) for network in pool])
    return lowest, *chain.from_iterable(kept)


def _exact(network: Network) -> Network:
    sd = {name: np.zeros_like(array) for name, array in network.sd.items()}
    return replace(network, sd=sd, description_length=math.inf)


class _Play(NamedTuple):
    """One window of every stacked network. Tensors are (trials, networks, outputs, lanes)."""

    values: Tensor
    offered: Tensor
    """With an axis for the trial's decisions in front, as has ``chosen``."""
    chosen: Tensor
    means: Tensor
    seen: list[Tensor]
    explored: Tensor

    @property
    def gain(self) -> Tensor:
        """(networks,): over guessing."""
        share = self.offered / self.offered.sum(3, keepdim=True).clamp(min=1)
        return ((self.chosen - share) * self.means).sum((0, 1, 3, 4))

    @property
    def regret(self) -> Tensor:
        best = self.means.where(self.offered > 0, -math.inf).amax(3, keepdim=True).nan_to_num(neginf=0)
        return (self.chosen * (best - self.means)).sum((0, 1, 3, 4))


class _Trainer:
    def __init__(self, run: Run, training: Training, recipe: QRecipe) -> None:
        self.run, self.draw, self.recipe = run, training.draw, recipe
        self.world: Rewarded = training.world
        self.windows = self._windows()

    def rungs(self) -> list[Pool]:
        pooled = -(-self.recipe.pooled // 2)
        posterior = Posterior(self._unpenalised(pooled), self.recipe.rungs + len(self.recipe.fixed_betas))
        betas = self._penalised(posterior, pooled)
        networks = exported(posterior, betas, self._assessed(posterior))
        return pools_of(networks, pooled)

    def _unpenalised(self, pooled: int) -> Weights:
        recipe, run = self.recipe, self.run
        fresh = fresh_weights(recipe.units, self.world, run.generator, pooled)
        weights = {name: tensor.requires_grad_() for name, tensor in fresh.items()}
        target, states = _frozen(weights), self._states(weights)
        learn = replayed(lambda *rows: backward(self._error(weights, target, states, rows)[0]), run.generator)
        for step in run.descent([(list(weights.values()), recipe.learning_rate)], recipe.shared_steps):
            if step % TARGET_STEPS == 0:
                _refresh(target, weights)
            learn(*next(self.windows))
        return weights

    def _penalised(self, posterior: Posterior, pooled: int) -> list[float]:
        """Returns each network's beta: of a steered one, the mean over the second half."""
        recipe, run, steps = self.recipe, self.run, self.recipe.penalised_steps
        shares, fixed = (
            torch.tensor(each, device=run.device).repeat_interleave(pooled)
            for each in (recipe.shares, recipe.fixed_betas)
        )
        steering = Steering(torch.zeros_like(shares), steps, FIRST_BETA, LEAST_BETA, MOST_BETA)
        target = _frozen(posterior.means())
        states = self._states(target)

        def gains(beta: Tensor, *rows: Tensor) -> Tensor:
            error, play = self._error(posterior.draw(run.generator), target, states, rows)
            backward(error + beta * posterior.costs().sum(1))
            return play.gain

        learn, smoothed = replayed(gains, run.generator), torch.zeros(len(posterior.mean), device=run.device)
        for step in run.descent(posterior.groups(recipe.learning_rate), steps):
            if step % TARGET_STEPS == 0:
                _refresh(target, posterior.means())
            if step == math.ceil(PRUNING_SHARE * steps):
                posterior.prune()
            ramped = min(step / (RAMP_SHARE * steps), 1) * fixed
            smoothed.lerp_(learn(torch.cat([steering.beta, ramped]), *next(self.windows)), SMOOTHING)
            reached = smoothed[: len(shares)] / smoothed[-pooled:].mean().clamp(min=1e-9)
            steering.advance(step, (reached - shares) / FULL_SPEED)
        return [*steering.settled.tolist(), *fixed.tolist()]

    def _assessed(self, posterior: Posterior) -> Tensor:
        """(networks,): regret an episode, acting greedily under one weight draw for about as long."""
        recipe, length = self.recipe, self.world.episode_length
        per_draw = -(-length // recipe.window)
        # A training that was cut short is not worth a long assessment.
        n_windows = min(ASSESSED_TRIALS // (recipe.window * recipe.batch), recipe.penalised_steps // 4)
        state, regrets, episodes = self._states(posterior.means())[0], [], []
        with torch.no_grad():
            for _ in range(1 + n_windows // per_draw):
                weights = posterior.draw(self.run.generator)
                for rows in islice(self.windows, per_draw):
                    regrets.append(self._play(weights, state, 0.0, rows).regret)
                    episodes.append(rows[0].sum())
        return finite(self.world.value_unit * torch.stack(regrets).sum(0) / torch.stack(episodes).sum())

    def _windows(self) -> Iterator[Batch]:
        """For ever, (trials, ..., lanes) tensors: flags of an episode's last trial, then the world's batch."""
        recipe = self.recipe
        n_rows = recipe.batch * recipe.window * min(WINDOWS_A_DRAW, recipe.shared_steps + 1)
        n_episodes = -(-n_rows // self.world.episode_length)
        while True:
            columns = self.draw(self.run.rng, n_episodes, 0)
            if (drawn := columns[0].shape[-1]) < n_rows:
                n_episodes = math.ceil(1.1 * n_episodes * n_rows / drawn)
                continue
            flags = np.roll(columns[0], -1)
            last, first, *rest = (by_step(each[:, :n_rows], recipe.batch) for each in (flags, *columns))
            # Most lanes so begin with the rest of an episode, which spreads them over all its phases.
            first[0] = 1
            tensors = on_device((last, first, *rest), self.run.device)
            yield from zip(*(torch.split(tensor, recipe.window) for tensor in tensors), strict=True)

    def _states(self, weights: Weights) -> Tensor:
        """What the networks, and their target networks, carry from one window to the next."""
        return weights["initial"].detach().repeat(2, 1, 1, self.recipe.batch)

    def _play(self, weights: Weights, state: Tensor, exploration: float, rows: Batch) -> _Play:
        """Moves ``state`` on, in place."""
        _, first, means, *columns = rows
        generator, device, starts = self.run.generator, self.run.device, first > 0
        explored = torch.rand(first.shape, generator=generator, device=device) < exploration
        if exploration:
            # The read-out relabels the options, so a network must know every opening, and every order of near ties.
            explored |= starts.roll(self.world.briefing, 0)
        bonus = torch.rand(means.shape, generator=generator, device=device)
        bonus *= torch.where(explored, 1e6, NEAR_TIE if exploration else TIE)
        hidden, states, seen, decisions = state.clone(), [], [], list[tuple[Tensor, Tensor]]()

        def choose(offered: Tensor) -> Tensor:
            masked = torch.add(preference, offered - 1, alpha=1e9)
            chosen = (masked == masked.amax(1, keepdim=True)) * offered
            decisions.append((offered.expand_as(chosen), chosen))
            return chosen

        for trial in range(len(first)):
            states.append(hidden := torch.where(starts[trial], weights["initial"], hidden))
            with torch.no_grad():
                preference = action_values(weights, hidden) + bonus[trial]
                seen.append(self.world.play(TORCH, choose, *(column[trial] for column in columns)))
            hidden = gru_step(TORCH, weights, hidden, seen[-1])
        state.copy_(hidden.detach())
        offered, chosen = (
            torch.unflatten(torch.stack(each), 0, (len(first), -1)).transpose(0, 1)
            for each in zip(*decisions, strict=True)
        )
        return _Play(_values(weights, states), offered, chosen, means[:, None], seen, explored)

    def _error(self, weights: Weights, target: Weights, states: Tensor, rows: Batch) -> tuple[Tensor, _Play]:
        """(networks,): half the mean squared error of the values."""
        play = self._play(weights, states[0], self.recipe.exploration, rows)
        if self.recipe.discount:
            returns, known = self._returns(play, target, states[1], rows)
            squares = known * ((play.values * play.chosen[0]).sum(2) - returns) ** 2
        else:
            # Only the differences between the options on offer matter, so no weights are spent on their level.
            errors, count = (play.values - play.means) * play.offered, play.offered.sum(3).clamp(min=1)
            squares = (errors.square().sum(3) / count - (errors.sum(3) / count).square()).sum(0)
        return 0.5 * squares.mean(dim=(0, 2)), play

    @torch.no_grad()
    def _returns(self, play: _Play, target: Weights, state: Tensor, rows: Batch) -> tuple[Tensor, Tensor]:
        """Watkins's Q(lambda) returns, and flags of those that the window tells."""
        last, first, *_ = rows
        hidden, states = state, []
        for starts, seen in zip(first > 0, play.seen, strict=True):
            states.append(torch.where(starts, target["initial"], hidden))
            hidden = gru_step(TORCH, target, states[-1], seen)
        state.copy_(hidden)
        best = _values(target, states).where(play.offered[0] > 0, -math.inf).amax(2).nan_to_num(neginf=0)
        # The option's mean stands in for its reward: the same expectation, without the noise.
        returns = (play.chosen[0] * play.means).sum(2)
        returns[-1] = best[-1].lerp(returns[-1], last[-1])
        trace, discount = self.recipe.trace * ~play.explored, self.recipe.discount * (1 - last)
        for trial in reversed(range(len(last) - 1)):
            returns[trial].addcmul_(
                discount[trial], best[trial + 1].lerp(returns[trial + 1], trace[trial + 1])
            )
        return returns, torch.cat([torch.ones_like(last[1:]), last[-1:]])


def _values(weights: Weights, states: list[Tensor]) -> Tensor:
    """In one product for the whole window."""
    return action_values(weights, torch.cat(states, -1)).unflatten(-1, (len(states), -1)).movedim(2, 0)


def _frozen(weights: Weights) -> Weights:
    return {name: tensor.detach().clone() for name, tensor in weights.items()}


def _refresh(target: Weights, weights: Weights) -> None:
    for name, tensor in weights.items():
        target[name].copy_(tensor.detach())
