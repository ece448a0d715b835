"""Which labels are a bandit's arms. One arm too many would change every model's likelihood."""

import numpy as np

from cogfit.reading import options as labelling
from cogfit.reading.column import Column, as_integer
from cogfit.reading.options import SIDES, Options
from cogfit.reading.ordering import People
from cogfit.reading.roles import Roles

RARE_SHARE = 0.2
"""A label chosen less often than this share of the others' mean may be a slip or a code, not an arm."""
LEAST_TRIALS_AN_ARM = 10
"""With this many trials for each arm, nearly everybody tries every arm."""
MISS_WORDS = ("timeout", "time out", "miss", "missed", "late", "too slow", "slow", "no key", "noresponse")


def arms_of(
    roles: Roles, people: People, choice: Column, reward: Column | None, payoffs: list[Column]
) -> Options:
    options = labelling.stated_options(roles)
    is_stated = options is not None
    if options is None:
        keys = labelling.in_order(labelling.labels_in(choice))
        if set(keys) <= {str(i + 1) for i in range(len(payoffs))} and (keys != ["1"] or len(payoffs) > 2):
            keys = [str(i + 1) for i in range(len(payoffs))]
        if len(keys) < 2:
            raise choice.error(
                ~choice.missing, "and no other arm is ever chosen. Name the arms with --options."
            )
        options = labelling.spelled(keys, choice)
        if len(keys) > 2 and len(keys) not in (len(payoffs), len(roles.family("available"))):
            _check_for_stray_label(choice, keys, reward)
            _check_one_coding(choice, options, people)
    keys = options.keys
    if len(payoffs) == len(keys):
        named = labelling.named_in(keys, [column.name for column in payoffs])
        from_zero = len(keys) > 2 and keys == [str(i) for i in range(len(keys))]
        plain = is_stated or labelling.is_counted(keys) or keys in SIDES or from_zero
        if named != keys and (named or not plain):
            raise labelling.unknown_order(choice, options, "which arm each column of --payoffs belongs to")
    return options


def _check_for_stray_label(choice: Column, keys: list[str], reward: Column | None) -> None:
    indices, all_keys = choice.keyed
    counts = dict(zip(all_keys, np.bincount(indices), strict=True))
    suspects = sorted(keys, key=lambda key: counts[key])
    if all(as_integer(key) is not None for key in keys):
        suspects = [key for key in suspects if key in (keys[0], keys[-1])]
        if int(keys[0]) < 0 or int(keys[-1]) - int(keys[0]) >= len(keys):
            stray = keys[0] if int(keys[0]) < 0 else keys[-1]
            raise labelling.stray_label(choice, stray, [key for key in keys if key != stray])
    for suspect in suspects:
        others = [key for key in keys if key != suspect]
        rare = counts[suspect] < RARE_SHARE * np.mean([counts[key] for key in others])
        never_varies = False
        if reward and counts[suspect] >= LEAST_TRIALS_AN_ARM * labelling.is_counted(keys):
            paid = np.nan_to_num(reward.parsed[0][indices == all_keys.index(suspect)])
            never_varies = paid.min() == paid.max() <= 0
        if rare or never_varies or others in SIDES or suspect in MISS_WORDS or suspect.startswith("["):
            raise labelling.stray_label(choice, suspect, others)


def _check_one_coding(choice: Column, options: Options, people: People) -> None:
    """Two halves of a study with different keys look like one bandit with more arms."""
    response, n_arms = options.indices(choice), len(options.keys)
    cell = people.of_row[response >= 0] * n_arms + response[response >= 0]
    counts = np.bincount(cell, minlength=len(people.names) * n_arms).reshape(-1, n_arms)
    counts = counts[counts.sum(axis=1) >= LEAST_TRIALS_AN_ARM * n_arms]
    if len(counts) > 1 and (counts == 0).any(axis=1).all():
        raise choice.error(
            response == (counts[0] == 0).argmax(),
            f"one of {n_arms} labels, but nobody ever chooses them all. If participants had different keys, "
            "--derive one coding; if these are all arms, name them with --options.",
        )
