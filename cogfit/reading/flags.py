"""What a flag says about a file. Flags, spec keys, keywords and completions are all made from these roles."""

import re
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from cogfit.core.paradigm import PARADIGMS
from cogfit.reading.names import folded, numbering

NONE = "none"
Settings = dict[str, Any]
"""The keys that were given. Column roles are lists of names, empty for ``none``."""


@dataclass(frozen=True)
class Role:
    """Paradigms share a role by listing it. One that lists a copy with other ``usual`` names is read by those."""

    key: str
    takes: Literal["column", "columns", "condition", "labels", "numbers", "text", "repeated"]
    help: str
    usual: tuple[str, ...] = ()
    """The columns that fill it unasked."""
    _: KW_ONLY
    numbered: tuple[str, ...] = ()
    """Patterns for a set of such columns. Each matches a whole folded name, and its group numbers them."""
    prefix: str = ""
    """Columns that start with this are such a set too."""
    metavar: str = ""
    words: Collection[str] = ()
    """If there are any, the text must be one of them."""
    shares_columns: bool = False
    bare_codes: bool = False
    """Whether a number that is given to --missing alone applies to its column."""
    rivals: tuple[str, ...] = ()
    """The keys that replace it, where a frame carries it."""

    def families(self, names: list[str]) -> list[list[str]]:
        """Every set of these columns, such as ``x0, x1, x2``, whose names are usual for this role."""
        prefixed = [name for name in names if self.prefix and name.casefold().startswith(self.prefix)]
        found = [prefixed] if prefixed else []
        for pattern in self.numbered:
            matches = [(re.fullmatch(pattern, folded(name)), name) for name in names if name not in prefixed]
            numbered = sorted((int(match[1]), name) for match, name in matches if match)
            if len(numbered) > 1:
                found.append([name for _, name in numbered])
        return found


_IDS = (
    *numbering("participant", "subject", "subj", "sub"),
    "id",
    "pid",
    "ppt",
    "vp",
    "vpn",
    "participant.code",
)
_TRIALS = (*numbering("trial"), "trial_index", "trials.thisN", "step", "subsession.round_number")
_CHOICES = (
    "choice",
    "decision",
    "response",
    "resp",
    "action",
    "chosen",
    "chosen_option",
    "chosen_arm",
    "player.choice",
)
_RESPONSES = ("response", "resp", "judgment", "judgement", "estimate")
_FORCED = ("forced", "is_forced", "forced_choice", "forced_trial")

PARTICIPANT = Role(
    "participant",
    "columns",
    "Who responded; none makes each file one participant.",
    _IDS,
    shares_columns=True,
)
CHOICE = Role("choice", "column", "The chosen option.", _CHOICES, bare_codes=True)
OPTIONS = Role(
    "options",
    "labels",
    r"The options' labels, in order. Write \, for a comma.",
    rivals=("choice", "response", "derive"),
)
RESPONSE = Role("response", "column", "A continuous response.", _RESPONSES, bare_codes=True)
RT = Role(
    "rt",
    "column",
    "Response times, for ddm, lba and +ddm.",
    ("rt", "response_time", "reaction_time", "latency"),
)
DEADLINE = Role(
    "deadline",
    "text",
    "The longest time allowed, in the times' unit; or a column, or none.",
    ("rt_deadline",),
    metavar="EXPR",
)
RESPONDING = (CHOICE, OPTIONS, RESPONSE)
"""A paradigm lists those of these that it takes."""
COMMON = (
    Role("paradigm", "text", "{}, or your own as FILE.py:NAME.", metavar="NAME", words=PARADIGMS),
    PARTICIPANT,
    Role("episode", "columns", "Where learning restarts; none if it never does.", ("episode",), shares_columns=True),
    Role("trial", "columns", "The order of trials; none keeps the file's order.", _TRIALS, shares_columns=True),
    *RESPONDING,
    RT,
    DEADLINE,
    Role("min_rt", "text", "The shortest time that is scored, in the times' unit.", metavar="EXPR"),
    Role("rt_unit", "text", "{}; by default, the times' size tells.", metavar="UNIT", words=("s", "ms")),
    Role("group", "column", "Each participant's group.", ("participant_group",), shares_columns=True),
    Role("missing", "repeated", "A code for a missed response, or COLUMN=CODE for any column.", metavar="CODE"),
    Role("derive", "repeated", "Compute a column.", metavar='"NAME = EXPR"'),
    Role("where", "repeated", "Keep only these rows, for learning too.", metavar="EXPR"),
    Role("forced", "condition", "Rows that teach but are not scored.", _FORCED),
    Role("feedback", "condition", "Rows on which the outcome was shown.", ("feedback_shown",)),
    Role("ignore", "repeated", "Columns that play no part in the task.", metavar="COLUMNS"),
    Role("keep", "columns", "Columns to copy into the trial-wise results.", shares_columns=True),
    Role("genuine", "columns", "Columns that hold no slips, codes or giveaways.", shares_columns=True),
    Role("sheet", "text", "The sheet of a workbook.", metavar="NAME"),
    Role("variable", "text", "The variable of a MATLAB or R file.", metavar="NAME"),
    Role("header", "labels", "The names of the columns, for a file that has none.", metavar="NAMES"),
    Role("wide", "labels", "What a row holds for several trials: choice_1, choice_2... or lists.", metavar="NAMES"),
    Role("decimal", "text", "point or comma, where 1,234 is ambiguous.", metavar="MARK", words=("point", "comma")),
)  # fmt: skip


def known_roles() -> dict[str, Role]:
    """By key, each as it is first listed."""
    known: dict[str, Role] = {}
    for role in (
        *COMMON,
        *(role for each in PARADIGMS.values() if each.reader for role in each.reader.roles),
    ):
        known.setdefault(role.key, role)
    return known
