"""Numbers as people and spreadsheets write them, with either decimal mark."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cogfit.core.arrays import Array

EITHER = "either"
"""Both marks set off decimals, as where a workbook's numbers stand beside text with decimal commas."""
_SPACING = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}(({thousands}|{_SPACING})\d{{3}})+)"
    return rf"^[-+]?({whole}({decimal}\d*)?|{decimal}\d+)(e[-+]?\d+)?$"


def _matches(texts: Any, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False))


def _values(texts: Any, rows: Array, thousands: str) -> Array:
    digits = pc.replace_substring_regex(texts.filter(rows), f"{thousands}|{_SPACING}", "")
    return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy())


def parse_numerals(texts: Any, decimal: str | None, commas_likely: bool) -> tuple[Array, Array]:
    """The number in each lower-case text or NaN, and which texts can be read in two ways.

    ``1,234`` is settled by ``decimal``, or by the other texts: beside ``0,5`` its comma is a decimal mark.
    """
    texts = pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
    if decimal == EITHER:
        texts, decimal = pc.replace_substring(texts, ",", "."), "point"
    point = _matches(texts, _pattern(r"\.", ",")) & (decimal != "comma")
    comma = _matches(texts, _pattern(",", r"\.")) & (decimal != "point")
    has_point, has_comma = _matches(texts, r"\."), _matches(texts, ",")
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    settled = (has_point & (not only_comma and (only_point or not commas_likely))) | (
        has_comma & (only_comma and not only_point)
    )
    doubtful = point & comma & (has_point | has_comma) & ~settled
    comma &= ~point | has_comma
    point &= ~comma
    values = np.full(len(texts), np.nan)
    values[point] = _values(texts, point, ",")
    values[comma] = _values(texts, comma, r"\.")
    values[_matches(texts, "^true$")] = 1
    values[_matches(texts, "^false$")] = 0
    return values, doubtful
