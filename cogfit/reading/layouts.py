"""Files of other tools, which are known by their columns and need no flags."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cogfit.core.paradigm import PARADIGMS
from cogfit.reading.advice import entries
from cogfit.reading.flags import Role, Settings
from cogfit.reading.names import matching
from cogfit.reading.selection import derivation_of
from cogfit.reading.settings import settings_of
from cogfit.reading.table import Table

REASSIGNING = ("episode", "trial", "ignore")
"""A layout yields to these only where they name one of its own columns."""
BESIDE = frozenset([
    "paradigm", "participant", "group", "where", "missing", "derive", "keep", "sheet", "variable", "decimal",
    "forced", "feedback", "genuine", "rt", "rt_unit", "deadline", "min_rt", *REASSIGNING,
])  # fmt: skip
"""Any other flag shows that the user has a reading of their own in mind."""


class Layout(NamedTuple):
    name: str
    """Completes "The columns are those of ..."."""
    columns: Mapping[str, str]
    """Each with a pattern that all its labels must match, or an empty one."""
    keywords: Mapping[str, Any]

    def fits(self, table: Table, derived: Sequence[str], roles: Sequence[Role]) -> bool:
        own = matching(table.names, self.columns)
        others = [*(name for name in table.names if name not in own), *derived]
        if len(own) != len(self.columns) or matching(
            others, [*own, *(name for role in roles for name in role.usual)]
        ):
            return False
        return all(
            re.fullmatch(pattern, label)
            for name, pattern in self.columns.items()
            if pattern
            for label in table[table.resolve(name, self.name)].labels
        )


def with_layout(table: Table, settings: Settings) -> tuple[Settings, list[str]]:
    """The user's settings on top of those of the table's layout, and a note if it has one."""
    derived = [derivation_of(text).name for text in settings.get("derive", [])]
    reassigned = [name for key in REASSIGNING for entry in settings.get(key, []) for name in entries(entry)]
    for paradigm in PARADIGMS.values() if settings.keys() <= BESIDE else ():
        if paradigm.reader and settings.get("paradigm", paradigm.name) == paradigm.name:
            for layout in paradigm.reader.layouts:
                if not matching(reassigned, layout.columns) and layout.fits(
                    table, derived, paradigm.reader.roles
                ):
                    own = settings_of(None, {"paradigm": paradigm.name, **layout.keywords})
                    derive = [*own.get("derive", []), *settings.get("derive", [])]
                    note = f"The columns are those of {layout.name}, and are read as such."
                    return own | settings | ({"derive": derive} if derive else {}), [note]
    return settings, []
