"""Files and column roles into `Trials`."""

from cogfit.reading.frame import to_frame
from cogfit.reading.read import read_trials

__all__ = ["read_trials", "to_frame"]
