"""The usual column names. They are matched whole, whatever their letter case, spaces and punctuation."""

from collections.abc import Iterable


def folded(name: str) -> str:
    """A column name without case, spaces or punctuation.

    Examples
    --------
    >>> folded("Subject ID") == folded("subject_id")
    True
    """
    return "".join(filter(str.isalnum, name.casefold())) or name


def numbering(*stems: str) -> tuple[str, ...]:
    return tuple(stem + end for stem in stems for end in ("", "_id", "_number", "_num", "_nr", "_no"))


BLOCK_NAMES = numbering("task", "block")
"""Taken as the episode where trial numbers restart with them, and refused otherwise."""
SESSION_NAMES = numbering("session", "run", "game", "round", "day", "problem", "pair", "context")
"""Never taken as the episode, but pointed out when learning is carried across them."""
PRACTICE_NAMES = ("practice", "is_practice", "practice_trial")
_PHASES = ("phase", "stage", "part", "kind", "type", "mode", "condition")
PHASE_NAMES = (*_PHASES, "trial_type", "block_type", "choice_type", *BLOCK_NAMES, *SESSION_NAMES)
"""Searched for the words 'practice' and 'forced'."""
KEY_NAMES = ("key", "keys", "key_press", "key_pressed", "response_key", "button", "button_pressed")
TIME_NAMES = ("rt", "response_time", "reaction_time")
"""Like a response's own names, these show a missed trial by being empty."""
PERSON_PATTERN = (
    r"(participant|subject|subj|ppt|person|respondent|patient|worker|prolific|mturk|user)"
    r"(id|idx|pid|code|name|label|index)?|responseid"
)
"""Matches the folded names that are too unusual to be taken for the participant unasked."""
HIDDEN_MEAN = "true_mean_"
"""Simulated studies give each option's mean under this name, and it plays no part in their reading."""


def matching(names: Iterable[str], usual: Iterable[str]) -> list[str]:
    """Those of ``names`` that are among the usual ones."""
    wanted = {folded(name) for name in usual}
    return [name for name in names if folded(name) in wanted]
