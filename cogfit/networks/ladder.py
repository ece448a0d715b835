"""A ladder: the networks of one environment, from guessing to beta = 0, and its file format."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.files import written_atomically
from cogfit.networks.cell import CHARGED, weight_shapes
from cogfit.paradigms.paired.environment import Environment

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 200 * 2**20


@dataclass(frozen=True, eq=False)
class Rung:
    """One network. Pruned weights have mean and sd 0, and units that reach no output are gone."""

    beta: float
    nll: float
    """The objective's data term on fresh tasks: nats a trial under a single weight draw."""
    description_length: float
    """In nats. Infinite without a penalty, where weights are stored exactly."""
    mean: Mapping[str, Array]
    sd: Mapping[str, Array]
    """For the charged weights."""

    @classmethod
    def guessing(cls, cues: int) -> "Rung":
        zeros = {name: np.zeros(shape, np.float32) for name, shape in weight_shapes(0, cues).items()}
        return cls(math.inf, math.log(2), 0.0, zeros, {name: zeros[name] for name in CHARGED})

    @property
    def units(self) -> int:
        return len(self.mean["initial"])

    @property
    def live_weights(self) -> int:
        return sum(int(np.count_nonzero(self.mean[name])) for name in CHARGED)


@dataclass(frozen=True, eq=False, repr=False)
class Ladder:
    """Meta-learned networks for one environment, most bounded first."""

    environment: Environment
    recipe: Mapping[str, float]
    """A record of how it was trained. Using the ladder does not depend on it."""
    seed: int
    rungs: tuple[Rung, ...]
    generator: str | None = None
    """The user's function that drew the tasks, if one did. ``environment`` then only summarises them."""

    def table(self) -> pd.DataFrame:
        """One row a rung."""
        columns = ["beta", "nll", "description_length", "units", "live_weights"]
        return pd.DataFrame(
            [[getattr(rung, name) for name in columns] for rung in self.rungs], columns=columns
        )

    def __repr__(self) -> str:
        return f"Ladder for {self.generator or self.environment}\n{self.table().to_string(index=False)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the ladder as plain arrays and a JSON header. The file appears whole or not at all."""
        header = {
            "format_version": FORMAT_VERSION,
            "paradigm": "paired",
            "environment": asdict(self.environment),
            "recipe": dict(self.recipe),
            "seed": self.seed,
            "generator": self.generator,
        }
        arrays: dict[str, Any] = {"header": json.dumps(header)}
        arrays["rungs"] = [[rung.beta, rung.nll, rung.description_length, rung.units] for rung in self.rungs]
        names = weight_shapes(0, 0)
        arrays["mean"] = np.concatenate([rung.mean[name].ravel() for rung in self.rungs for name in names])
        arrays["sd"] = np.concatenate([rung.sd[name].ravel() for rung in self.rungs for name in CHARGED])
        with written_atomically(Path(path)) as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Ladder":
        """Read a file written by `save`. Nothing in it is unpickled or run."""
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB")
                return _ladder_from(arrays)
        except OSError as error:
            raise ModelError(f"Cannot read the ladder {path}: {error.strerror or error}.") from error
        except _DAMAGE as error:
            raise ModelError(f"{path} is not a usable ladder file: {str(error).rstrip('.')}.") from error


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError),
    *(ValueError, KeyError, TypeError, OverflowError),
)


def _ladder_from(arrays: Mapping[str, Array]) -> Ladder:
    header = json.loads(str(arrays["header"]))
    if header["format_version"] != FORMAT_VERSION:
        raise ValueError(f"it has format {header['format_version']}, and this cogfit reads {FORMAT_VERSION}")
    environment = Environment(**header["environment"])
    flat = {part: arrays[part].astype(np.float32) for part in ("mean", "sd")}
    if not all(np.isfinite(values).all() for values in flat.values()):
        raise ValueError("some weights are not finite")

    def take(part: str, shape: tuple[int, int]) -> Array:
        taken, flat[part] = np.split(flat[part], [math.prod(shape)])
        return taken.reshape(shape)

    rungs = []
    for beta, nll, description_length, units in arrays["rungs"].tolist():
        shapes = weight_shapes(int(units), environment.cues)
        mean = {name: take("mean", shape) for name, shape in shapes.items()}
        rungs.append(
            Rung(beta, nll, description_length, mean, {name: take("sd", shapes[name]) for name in CHARGED})
        )
    betas = [rung.beta for rung in rungs]
    if any(len(rest) for rest in flat.values()) or len(set(betas)) < len(betas) or betas[-1:] != [0]:
        raise ValueError("its list of rungs does not match its weights")
    return Ladder(environment, dict(header["recipe"]), header["seed"], tuple(rungs), header["generator"])
