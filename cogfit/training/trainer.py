"""Meta-training of a whole ladder.

The penalised rungs start from one unpenalised network and are trained as one stack. A fixed grid of betas
would waste most of them on the same solution, so each rung is given a target NLL instead, and its beta is
steered towards that target; the rung is labelled with its mean over the second half. The unpenalised rung
is wider and trains beside them.
"""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from cogfit.core.errors import ModelError
from cogfit.core.progress import Progress
from cogfit.networks.cell import CHARGED
from cogfit.networks.ladder import Ladder, Rung
from cogfit.networks.recipe import Recipe
from cogfit.paradigms.paired.environment import Environment, TaskSource
from cogfit.training.objective import Batch, batches, mean_nll
from cogfit.training.rungs import distinct_rungs, exported
from cogfit.training.stack import Posterior, fresh_weights

BIAS_ONLY_STEPS = 300
ASSESSED_TRIALS = 2500
FIRST_BETA, LAST_BETA = 1e-5, 1.0
PRUNING_SHARE = 0.75
"""The share of penalised steps after which pruning is final."""
SMOOTHING = 0.03
STEERING = 25.0
"""How far log beta could move over the whole run at full speed."""


def train(
    environment: Environment,
    tasks: TaskSource,
    recipe: Recipe,
    seed: int,
    device: str,
    progress: Progress,
    generator: str | None = None,
) -> Ladder:
    """Train every rung on ``tasks``, which ``environment`` describes. The same seed gives the same ladder."""
    stop = threading.Event()
    bounded, unbounded = (
        _Run(environment, tasks, recipe, stream, _device(device), stop, seed)
        for stream in np.random.SeedSequence(seed).spawn(2)
    )
    total = BIAS_ONLY_STEPS + recipe.shared_steps + recipe.penalised_steps
    progress.start(f"Training a ladder ({generator or environment}).", total)
    bounded.on_step = lambda: progress.advance(1)
    # These tensors are too small for torch to spread over cores, so the two runs take one each.
    with _single_threaded(), ThreadPoolExecutor(1) as pool:
        try:
            top = pool.submit(unbounded.unbounded_rung)
            rungs = [Rung.guessing(environment.cues), *bounded.bounded_rungs(), top.result()]
        finally:
            stop.set()
            progress.finish()
    return Ladder(environment, recipe, seed, distinct_rungs(rungs), generator)


def _device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.Generator(device)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ModelError(f"This torch cannot train on the device '{name}'. Use --device cpu.") from error
    return device


@contextmanager
def _single_threaded() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class _Run:
    """One thread's training, with random streams of its own."""

    def __init__(
        self,
        environment: Environment,
        tasks: TaskSource,
        recipe: Recipe,
        stream: np.random.SeedSequence,
        device: torch.device,
        stop: threading.Event,
        seed: int,
    ) -> None:
        self.environment, self.recipe, self.stop = environment, recipe, stop
        self.on_step: Callable[[], None] = lambda: None
        rng = np.random.default_rng(stream)
        self.generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))
        self.batches = batches(tasks, environment.trials, recipe, rng, device)
        # Both runs are assessed on the same tasks, so that their NLLs can be compared.
        held_out = batches(tasks, environment.trials, recipe, np.random.default_rng([seed, 1]), device)
        self.held_out: list[Batch] = list(islice(held_out, 10 + ASSESSED_TRIALS // (environment.trials + 5)))

    def unbounded_rung(self) -> Rung:
        weights = self._unpenalised(self.recipe.unbounded_units, self.recipe.unbounded_steps)
        return self._exact_rung(weights, 0.0, math.inf)

    def bounded_rungs(self) -> list[Rung]:
        recipe = self.recipe
        free = self._exact_rung(self._unpenalised(0, BIAS_ONLY_STEPS, rate=0.1), LAST_BETA, 0.0)
        start = self._unpenalised(recipe.units, recipe.shared_steps)
        best = float(self._assessed(lambda: start)[0])
        targets = torch.linspace(free.nll, best, recipe.rungs + 2, device=self.generator.device)[1:-1]
        posterior = Posterior(start, recipe.rungs)
        betas, kept = self._penalised(posterior, targets, max(free.nll - best, 1e-3) / (recipe.rungs + 1))
        nlls = self._assessed(lambda: posterior.draw(self.generator, kept))
        return [free, *exported(posterior, kept, betas, nlls)]

    def _unpenalised(self, units: int, steps: int, rate: float | None = None) -> dict[str, Tensor]:
        weights = fresh_weights(units, self.environment.cues, self.generator)
        if not self.environment.trials:
            # Without feedback the cue weights are the whole algorithm, so none may hide in a free bias.
            for name in ("input", "recurrent", "readout_bias"):
                weights[name].zero_()
            weights["initial"].fill_(1)
            trained = ["readout"]
        else:
            trained = list(weights)
        groups = [([weights[name].requires_grad_() for name in trained], rate or self.recipe.learning_rate)]
        for _ in self._descent(groups, steps):
            mean_nll(weights, next(self.batches), self.environment.noise).sum().backward()
        return weights

    def _penalised(self, posterior: Posterior, targets: Tensor, spacing: float) -> tuple[Tensor, Tensor]:
        steps, rate = self.recipe.penalised_steps, self.recipe.learning_rate
        free = [tensor for tensor in posterior.free.values() if tensor.requires_grad]
        log_beta = torch.full_like(targets, math.log(FIRST_BETA))
        room, settled = torch.ones_like(targets), torch.zeros_like(targets)
        kept = None
        for step in self._descent([([posterior.mean, *free], rate), ([posterior.log_sd], 3 * rate)], steps):
            if kept is None and step >= PRUNING_SHARE * steps:
                kept = posterior.live()
            nll = mean_nll(posterior.draw(self.generator, kept), next(self.batches), self.environment.noise)
            # Beta follows the room left to the target, and its running sum. The sum alone would oscillate.
            beta = (log_beta + room).exp()
            (nll + beta * posterior.costs().sum(1)).sum().backward()
            room = room.lerp((targets - nll.detach()) / (2 * spacing), SMOOTHING).clamp(-2, 1)
            log_beta = (log_beta + STEERING / steps * room).clamp(
                math.log(FIRST_BETA) - 5, math.log(LAST_BETA) - 2
            )
            if step >= steps // 2:
                settled += beta / (steps - steps // 2)
        return settled, posterior.live() if kept is None else kept

    def _descent(self, groups: list[tuple[list[Tensor], float]], steps: int) -> Iterator[int]:
        """Yields once for each step, for the caller to compute gradients, then applies Adam."""
        optimiser = torch.optim.Adam(
            [{"params": tensors, "lr": rate} for tensors, rate in groups], betas=(0.9, 0.99), fused=True
        )
        tensors = [tensor for group, _ in groups for tensor in group]
        for step in range(steps):
            if self.stop.is_set():
                return
            yield step
            _clip_each_network([tensor.grad for tensor in tensors if tensor.grad is not None])
            for group, (_, rate) in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = rate * min(1.0, (step + 1) / 30, 2 * (1 - step / steps))
            optimiser.step()
            optimiser.zero_grad()
            self.on_step()

    def _assessed(self, draw: Callable[[], Mapping[str, Tensor]]) -> Tensor:
        with torch.no_grad():
            nlls = torch.stack([mean_nll(draw(), batch, self.environment.noise) for batch in self.held_out])
        if not nlls.isfinite().all():
            raise ModelError("Training diverged. Check the units of the cues, or try another seed.")
        return nlls.mean(0)

    def _exact_rung(self, weights: Mapping[str, Tensor], beta: float, description_length: float) -> Rung:
        mean = {name: tensor[0].detach().cpu().numpy() for name, tensor in weights.items()}
        sd = {name: np.zeros_like(mean[name]) for name in CHARGED}
        return Rung(beta, float(self._assessed(lambda: weights)[0]), description_length, mean, sd)


def _clip_each_network(gradients: list[Tensor]) -> None:
    # One network's unlucky draw must not slow the others in its stack.
    norm = torch.cat([gradient.flatten(1) for gradient in gradients], dim=1).norm(dim=1).clamp(min=1.0)
    for gradient in gradients:
        gradient /= norm.view(-1, *[1] * (gradient.dim() - 1))
