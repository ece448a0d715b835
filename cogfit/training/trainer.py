"""Meta-training of a whole ladder.

The penalised rungs start from one unpenalised network and are trained as one stack. A fixed grid of betas
would waste most of them on the same solution, so each rung is given a target NLL instead, and its beta is
steered towards that target. The rung is labelled with its mean beta over the second half of training.
The unpenalised rung is wider, and trains beside them on a second thread.
"""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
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
    place, stop = _device(device), threading.Event()

    def stream(number: int, width: int = 1) -> Iterator[Batch]:
        rng = np.random.default_rng([seed, number])
        return batches(tasks, environment.trials, width * recipe.batch, width * recipe.probes, rng, place)

    # All rungs are assessed on the same tasks, so that their NLLs can be compared.
    held_out = list(islice(stream(0), 10 + ASSESSED_TRIALS // (environment.trials + 5)))

    def run(number: int, width: int) -> _Run:
        noise = torch.Generator(place).manual_seed(
            int(np.random.default_rng([seed, 0, number]).integers(2**62))
        )
        return _Run(environment, recipe, stream(number, width), held_out, noise, stop, progress)

    total = BIAS_ONLY_STEPS + recipe.shared_steps + recipe.penalised_steps + recipe.unbounded_steps
    progress.start(f"Training a ladder for: {generator or environment}.", total)
    with _one_core_a_thread(), ThreadPoolExecutor(1) as pool:
        try:
            top = pool.submit(run(2, width=2).unbounded_rung)
            rungs = [Rung.guessing(environment.cues), *run(1, width=1).bounded_rungs(), top.result()]
        finally:
            stop.set()
            progress.finish()
    return Ladder(environment, asdict(recipe), seed, distinct_rungs(rungs), generator)


def _device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.Generator(device)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ModelError(f"This torch cannot train on the device '{name}'. Use --device cpu.") from error
    return device


@contextmanager
def _one_core_a_thread() -> Iterator[None]:
    """These tensors are too small for torch to spread over cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Pruned weights decay into denormal numbers, which are slow. The setting belongs to the thread."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@dataclass
class _Run:
    """One thread's training, with random streams of its own."""

    environment: Environment
    recipe: Recipe
    batches: Iterator[Batch]
    held_out: list[Batch]
    generator: torch.Generator
    stop: threading.Event
    progress: Progress

    @_without_denormals()
    def unbounded_rung(self) -> Rung:
        recipe = self.recipe
        weights = self._unpenalised(recipe.unbounded_units, recipe.unbounded_steps, recipe.unbounded_rate)
        return self._exact_rung(weights, 0.0, math.inf)

    @_without_denormals()
    def bounded_rungs(self) -> list[Rung]:
        recipe = self.recipe
        biases = self._unpenalised(0, BIAS_ONLY_STEPS, rate=0.1)
        free = self._exact_rung(biases, LAST_BETA, 0.0)
        start = self._unpenalised(recipe.units, recipe.shared_steps, recipe.learning_rate)
        spacing = max(free.nll - float(self._assessed(lambda: start)[0]), 1e-3) / recipe.rungs
        posterior = Posterior(start, recipe.rungs)
        betas, kept = self._penalised(posterior, biases, spacing)
        nlls = self._assessed(lambda: posterior.draw(self.generator, kept))
        return [free, *exported(posterior, kept, betas, nlls)]

    def _unpenalised(self, units: int, steps: int, rate: float) -> dict[str, Tensor]:
        weights = fresh_weights(units, self.environment.cues, self.generator)
        trained = list(weights)
        if not self.environment.trials:
            # Without feedback the cue weights are the whole algorithm, so none may hide in a free bias.
            for name in ("input", "recurrent", "readout_bias"):
                weights[name].zero_()
            weights["initial"].fill_(1)
            trained = ["readout"]
        for _ in self._descent([([weights[name].requires_grad_() for name in trained], rate)], steps):
            mean_nll(weights, next(self.batches), self.environment.noise).sum().backward()  # type: ignore[no-untyped-call]
        return weights

    def _penalised(
        self, posterior: Posterior, biases: Mapping[str, Tensor], spacing: float
    ) -> tuple[Tensor, Tensor]:
        """Train rung i to beat the bias-only network by i spacings. Returns betas and the unpruned weights."""
        steps, rate, noise = self.recipe.penalised_steps, self.recipe.learning_rate, self.environment.noise
        free = [tensor for tensor in posterior.free.values() if tensor.requires_grad]
        targets = spacing * torch.arange(1, self.recipe.rungs + 1, device=self.generator.device)
        log_beta = torch.full_like(targets, math.log(FIRST_BETA))
        room, settled = torch.ones_like(targets), torch.zeros_like(targets)
        kept = None
        for step in self._descent([([posterior.mean, *free], rate), ([posterior.log_sd], 3 * rate)], steps):
            if kept is None and step >= PRUNING_SHARE * steps:
                kept = posterior.live()
            batch = next(self.batches)
            nll = mean_nll(posterior.draw(self.generator, kept), batch, noise)
            # Beta follows the room left to the target, and its running sum. The sum alone would oscillate.
            beta = (log_beta + room).exp()
            (nll + beta * posterior.costs().sum(1)).sum().backward()  # type: ignore[no-untyped-call]
            with torch.no_grad():
                # Measured against the biases on the same batch, which cancels most of that batch's luck.
                gain = mean_nll(biases, batch, noise) - nll
            room = room.lerp((gain - targets) / (2 * spacing), SMOOTHING).clamp(-2, 1)
            log_beta += STEERING / steps * room
            log_beta.clamp_(math.log(FIRST_BETA) - 5, math.log(LAST_BETA) - 2)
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
            self.progress.advance(1)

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
