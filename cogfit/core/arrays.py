"""Array aliases and ragged indexing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def offsets_of(lengths: Array) -> Array:
    """Where each of consecutive runs starts, followed by their total length."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.intp)


def ragged_range(starts: Array, lengths: Array) -> Array:
    """``range(start, start + length)`` for every pair, joined end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
