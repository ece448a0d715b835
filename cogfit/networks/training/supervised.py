"""Meta-training of a ladder that learns from outcomes.

Several independent networks are first trained without a penalty. Every penalised rung grows from all of them, and
everything is trained as one stack. A fixed grid of betas would waste most rungs on the same solution, and would not
line the networks up, so each rung is given a target NLL instead, and each network's beta is steered towards it. The
rung is labelled with the geometric mean of their betas over the second half of training. The unpenalised rung is
wider, and trains beside them.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cogfit.networks.cell import CHARGED
from cogfit.networks.network import Network
from cogfit.networks.recipe import Recipe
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
from cogfit.networks.training.rungs import Pool, distinct_rungs, exported, pools_of
from cogfit.networks.training.stack import TORCH, Posterior, fresh_weights
from cogfit.networks.training.steering import SMOOTHING, Steering
from cogfit.networks.worlds import Supervised, Training

TRIALS_PER_DRAW = 50_000
"""Tasks are drawn for many steps at once, since the generator's cost is mostly per call."""
BIAS_ONLY_STEPS = 300
ASSESSED_TRIALS = 2500
FIRST_BETA, LAST_BETA = 1e-5, 1.0
LEAST_BETA, MOST_BETA = FIRST_BETA / math.e**5, LAST_BETA / math.e**2


def supervised_networks(plan: Plan, recipe: Recipe) -> tuple[Network, ...]:
    training = plan.training
    # All rungs are assessed on the same tasks, so that their NLLs can be compared.
    fresh = _batches(
        training, recipe.batch, recipe.probes, np.random.default_rng([plan.seed, 0]), plan.device
    )
    held_out = list(islice(fresh, 10 + ASSESSED_TRIALS // (training.world.trials + 5)))
    bounded_steps = BIAS_ONLY_STEPS + recipe.shared_steps + recipe.penalised_steps if recipe.rungs else 0
    bounded, unbounded = side_by_side(
        lambda run: _Trainer(run, training, recipe, held_out, width=1).bounded() if recipe.rungs else [],
        lambda run: _Trainer(run, training, recipe, held_out, width=2).unbounded(),
        plan,
        bounded_steps + recipe.unbounded_steps,
    )
    pools = distinct_rungs([*bounded, *unbounded]) if bounded else unbounded
    return tuple(chain.from_iterable(pools))


def _batches(
    training: Training, size: int, n_probes: int, rng: np.random.Generator, device: torch.device
) -> Iterator[Batch]:
    """An endless supply of fresh tasks."""
    n_batches = max(TRIALS_PER_DRAW // (size * (training.world.trials + n_probes)), 1)
    while True:
        drawn = on_device(training.draw(rng, size * n_batches, n_probes), device)
        for parts in zip(*(torch.split(tensor, size, -1) for tensor in drawn), strict=True):
            yield tuple(part.contiguous() for part in parts)


class _Trainer:
    def __init__(
        self, run: Run, training: Training, recipe: Recipe, held_out: list[Batch], width: int
    ) -> None:
        self.run, self.draw, self.recipe, self.held_out = run, training.draw, recipe, held_out
        self.environment: Supervised = training.world
        self.nll = partial(self.environment.nll, TORCH)
        self.batches = _batches(training, width * recipe.batch, width * recipe.probes, run.rng, run.device)

    def unbounded(self) -> list[Pool]:
        recipe, pooled = self.recipe, self.recipe.unbounded_pooled
        weights = self._unpenalised(
            recipe.unbounded_units, recipe.unbounded_steps, recipe.unbounded_rate, pooled
        )
        return [self._exact(weights, 0.0, math.inf)]

    def bounded(self) -> list[Pool]:
        recipe, pooled = self.recipe, self.recipe.pooled
        biases = self._unpenalised(0, BIAS_ONLY_STEPS, rate=0.1)
        start = self._unpenalised(recipe.units, recipe.shared_steps, recipe.learning_rate, pooled)
        gain = float(self._assessed(lambda: biases)[0] - self._assessed(lambda: start).mean())
        posterior = Posterior(start, recipe.rungs)
        betas = self._penalised(posterior, biases, max(gain, 1e-3) / recipe.rungs)
        labels = [float(f"{beta:.3g}") for beta in betas.log().view(-1, pooled).mean(1).exp().tolist()]
        nlls = self._assessed(lambda: posterior.draw(self.run.generator))
        networks = exported(posterior, np.repeat(labels, pooled).tolist(), nlls)
        return [
            self._exact({name: torch.zeros_like(each) for name, each in biases.items()}, math.inf, 0.0),
            self.converged(biases),
            *pools_of(networks, pooled),
        ]

    def converged(self, biases: Mapping[str, Tensor]) -> Pool:
        """The network of biases alone at its optimum, where a few noisy steps leave it at the mercy of the seed."""
        weights = {name: tensor.detach().clone() for name, tensor in biases.items()}
        if self.environment.trials:
            # The same tasks whatever the seed, since this rung has one right answer.
            drawn = self.environment.batch_for_biases(self.draw, np.random.default_rng(0))
            batch = on_device(drawn, self.run.device)
            bias = weights["readout_bias"].requires_grad_()
            optimiser: Any = torch.optim.LBFGS([bias], max_iter=40, line_search_fn="strong_wolfe")

            def loss() -> Tensor:
                nll = self.nll(weights, batch).sum()
                (bias.grad,) = torch.autograd.grad(nll, bias)
                return nll

            optimiser.step(loss)
        return self._exact(weights, LAST_BETA, 0.0)

    def _unpenalised(self, units: int, steps: int, rate: float, pooled: int = 1) -> dict[str, Tensor]:
        weights = fresh_weights(units, self.environment, self.run.generator, pooled)
        trained = list(weights)
        if not self.environment.trials:
            # Without feedback the cue weights are the whole algorithm, so none may hide in a free bias.
            for name in ("input", "recurrent", "readout_bias"):
                weights[name].zero_()
            weights["initial"].fill_(1)
            trained = ["readout"]
        learn = replayed(lambda *batch: backward(self.nll(weights, batch)), self.run.generator)
        for _ in self.run.descent([([weights[name].requires_grad_() for name in trained], rate)], steps):
            learn(*next(self.batches))
        return weights

    def _penalised(self, posterior: Posterior, biases: Mapping[str, Tensor], spacing: float) -> Tensor:
        """Train rung i to beat the bias-only network by i spacings. Returns the betas that this took."""
        steps = self.recipe.penalised_steps
        targets = spacing * torch.arange(1, self.recipe.rungs + 1, device=self.run.device)
        targets = targets.repeat_interleave(self.recipe.pooled)
        steering = Steering(torch.ones_like(targets), steps, FIRST_BETA, LEAST_BETA, MOST_BETA)

        def gains(beta: Tensor, *batch: Tensor) -> Tensor:
            nll = self.nll(posterior.draw(self.run.generator), batch)
            backward(nll + beta * posterior.costs().sum(1))
            with torch.no_grad():
                # Measured against the biases on the same batch, which cancels most of that batch's luck.
                return self.nll(biases, batch) - nll

        learn = replayed(gains, self.run.generator)
        for step in self.run.descent(posterior.groups(self.recipe.learning_rate), steps):
            if step == math.ceil(PRUNING_SHARE * steps):
                posterior.prune()
            gain = learn(steering.beta, *next(self.batches))
            steering.advance(step, steering.room.lerp((gain - targets) / (2 * spacing), SMOOTHING))
        return steering.settled

    def _assessed(self, draw: Callable[[], Mapping[str, Tensor]]) -> Tensor:
        with torch.no_grad():
            nlls = torch.stack([self.nll(draw(), batch) for batch in self.held_out])
        return finite(nlls.mean(0))

    def _exact(self, weights: Mapping[str, Tensor], beta: float, description_length: float) -> Pool:
        pool = []
        for i, nll in enumerate(self._assessed(lambda: weights).tolist()):
            mean = {name: tensor[i].detach().cpu().numpy() for name, tensor in weights.items()}
            sd = {name: np.zeros_like(mean[name]) for name in CHARGED}
            pool.append(Network(beta, nll, description_length, mean, sd))
        return pool
