"""A table with one row a participant, and one column for each thing that is known about them."""

import numpy as np
import pandas as pd

from cogfit.core.errors import DataError
from cogfit.paradigms.columns import USUAL_NAMES, matching
from cogfit.reading.column import Column
from cogfit.reading.files import load
from cogfit.reading.table import table_of
from cogfit.reading.wording import listed


def read_covariates(path: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The covariates by participant, and the file's digest."""
    files = load(path, None)
    table, _ = table_of(files, None, [])
    ids = matching(table.names, USUAL_NAMES["participant"])
    if len(ids) != 1:
        raise DataError(
            f"{table.title} needs exactly one column of ids with a usual name, such as participant or subject. "
            f"The columns are {listed(table.names, 40)}."
        )
    columns = {
        name: _values(table[name])
        for name in table.names
        if name != ids[0] and name in files.sheets[0].header
    }
    return pd.DataFrame(columns).set_axis(_texts(table[ids[0]])), dict(files.sha256)


def _texts(column: Column) -> list[str]:
    indices, texts = column.typed
    return [texts[i] for i in indices]


def _values(column: Column) -> pd.Series:
    # A column with a few words among its numbers is refused as numbers, not taken for categories.
    if column.parsed[1].mean() < 0.5:
        return pd.Series(column.numbers(np.ones(len(column.missing), dtype=bool)))
    return pd.Series(_texts(column)).mask(column.missing)
