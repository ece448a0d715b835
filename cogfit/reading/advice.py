r"""Flags as messages suggest them, which bash, PowerShell and cmd.exe all pass on unchanged.

Double quotes are the only ones that the three share. A character on which one of them acts even there is
written by its code, as in ``\x24`` for a dollar sign, and cogfit reads it back.
"""

import ast
import re
from collections.abc import Iterable, Mapping
from keyword import iskeyword
from typing import Any

from cogfit.core.text import flag

ACTIVE = '"$`\\!%\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}'
"""What some shell acts on between double quotes."""
_CODE = re.compile(r"\\(,|x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|U00(?:0[1-9a-f]|10)[0-9a-f]{4})")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def _coded(text: str, special: str = "") -> str:
    def code(point: int) -> str:
        return (
            f"\\x{point:02x}" if point < 2**8 else f"\\u{point:04x}" if point < 2**16 else f"\\U{point:08x}"
        )

    return "".join(code(ord(c)) if c in ACTIVE + special or not c.isprintable() else c for c in text)


def as_entry(text: str) -> str:
    """A name or label as one entry of a list."""
    return _coded(text, "=").replace(",", "\\,")


def uncoded(text: str) -> str:
    return _CODE.sub(lambda match: "," if match[1] == "," else chr(int(match[1][1:], 16)), text)


def ignored_names(spec: Mapping[str, Any]) -> list[str]:
    return [name for entry in spec.get("ignore", []) for name in entries(entry)]


def entries(text: str) -> list[str]:
    r"""The entries of a list with commas between them.

    Examples
    --------
    >>> entries(r"z,\,,\x24")
    ['z', ',', '$']
    """
    return [uncoded(entry) for entry in re.split(r"(?<!\\),", text)]


def naming(key: str, names: Iterable[str]) -> str:
    r"""A flag that takes columns or labels.

    Examples
    --------
    >>> print(naming("options", ["z", ",", "$"]))
    --options "z,\,,\x24"
    """
    return stating(key, ",".join(map(as_entry, names)))


def stating(key: str, value: str) -> str:
    """A flag with its value, in which the user's words have passed through this module."""
    return f'{flag(key)} "{value}"'


def marking_missing(column: str, code: str) -> str:
    return stating("missing", f"{as_entry(column)}={as_entry(code)}")


def deriving(name: str, expression: str) -> str:
    return stating("derive", f"{in_expression(name)} = {expression}")


def keeping_filled(column: str) -> str:
    return stating("where", f"not missing({in_expression(column)})")


def literal(text: str) -> str:
    """Text as an expression must spell it."""
    return "'" + _coded(text, "'") + "'"


def respelled(expression: str) -> str:
    """A user's own expression, with its quoted texts written anew."""
    return _QUOTED.sub(lambda match: literal(ast.literal_eval(match[0])), " ".join(expression.splitlines()))


def among(column: str, texts: Iterable[str], negated: bool = False) -> str:
    """The condition that a column holds one of these texts, or none of them."""
    first, *others = literals = [literal(text) for text in texts]
    if others:
        return f"{in_expression(column)} {'not in' if negated else 'in'} ({', '.join(literals)})"
    return f"{in_expression(column)} {'!=' if negated else '=='} {first}"


def in_expression(name: str) -> str:
    """A column's name as an expression must spell it."""
    if all(part.isidentifier() and not iskeyword(part) for part in name.split(".")):
        return name
    spelled = "".join(char if char.isalnum() else "_" for char in name)
    return spelled if spelled.isidentifier() and not iskeyword(spelled) else f"_{spelled}"
