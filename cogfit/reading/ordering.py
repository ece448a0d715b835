"""Participants, episodes and the order of trials."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import DataError
from cogfit.core.text import counted, listed, printable, quoted
from cogfit.reading.advice import keeping_filled, naming
from cogfit.reading.column import MISSING, Column, as_integer, label_key
from cogfit.reading.flags import PARTICIPANT
from cogfit.reading.names import BLOCK_NAMES, SESSION_NAMES, matching
from cogfit.reading.roles import Finding, Roles

_DROP = "If such rows are not trials, drop them with"


@dataclass(frozen=True)
class People:
    columns: list[Column]
    of_row: Array
    """(rows,): each row's participant, numbered by first appearance."""
    names: list[str]


@dataclass(frozen=True)
class Ordering:
    order: Array
    """(rows,): the user's rows by participant, episode and trial."""
    offsets: Array
    episode: Array | pd.Categorical
    """(rows,): each row's label, in the user's order; likewise ``trial``."""
    trial: Array


def changes(*codes: Array) -> Array:
    """(rows,): where any of the codes differs from that of the row before."""
    return np.concatenate([[True], np.logical_or.reduce([code[1:] != code[:-1] for code in codes])])


def crossed(result: Array, *codes: Array) -> Array:
    """(rows,): the distinct combinations of several codes, numbered by first appearance."""
    for other in codes:
        pairs = np.multiply(result, int(other.max()) + 1, dtype=np.int64)
        pairs += other
        # Equal pairs mostly come in runs, of which only the first need be looked up.
        starts = np.flatnonzero(changes(pairs))
        numbers = pd.factorize(pairs[starts])[0].astype(np.int32)
        result = np.repeat(numbers, np.diff(starts, append=len(pairs)))
    return result


def _first_rows(codes: Array) -> Array:
    """The first row of each code, for codes that are numbered by first appearance."""
    return np.flatnonzero(changes(np.maximum.accumulate(codes)))


def _joined_texts(columns: list[Column], rows: Array) -> list[str]:
    texts = [np.array(column.typed[1], dtype=object)[column.typed[0][rows]] for column in columns]
    return ["/".join(parts) for parts in zip(*texts, strict=True)]


def grouped(codes: Array) -> Array | slice:
    """An index that brings equal codes together, and costs nothing where they already are."""
    if (codes[1:] >= codes[:-1]).all():
        return slice(None)
    # NumPy sorts 16-bit numbers by counting, which is several times faster.
    return np.argsort(codes.astype(np.min_scalar_type(int(codes.max()))), kind="stable")


def differs_within(outer: Array, inner: Array) -> Array:
    """(rows,): whether ``inner`` differs from its value on the first row with the same ``outer``."""
    return np.asarray(inner != inner[_first_rows(outer)][outer])


def people_of(roles: Roles) -> People:
    columns = roles.columns("participant")
    roles.record("participant", columns, "{}" if columns else "one for each file")
    parts = next((sheet.parts for sheet in roles.table.files.sheets if sheet.parts), "")
    if parts and not columns and not roles.given.keys() & {"participant", "episode"}:
        raise DataError(
            f"{roles.table.title} holds several runs of trials, and no column says whose they are. Use "
            f"{naming('participant', [parts])} if each is a person's, or {naming('episode', [parts])} if each is "
            "an episode."
        )
    if roles.assumes_one_person:
        roles.assumptions.append("All rows are taken to be one participant's; --participant names a column.")
    columns = columns or [roles.table.file_column()]
    indices, texts = columns[0].typed
    if "" in texts:
        problem = f"so the row has no participant. Fill it in, or use --participant COLUMN or none. {_DROP}"
        raise columns[0].error(indices == texts.index(""), f"{problem} {keeping_filled(columns[0].name)}.")
    of_row = crossed(*(column.typed[0] for column in columns))
    names = _joined_texts(columns, _first_rows(of_row))
    spellings: dict[str, str] = {}
    for name in names:
        if (key := label_key(name)) in spellings:
            if spellings[key] == name:
                raise DataError(f"The columns of --participant give two people the name {quoted(name)}.")
            roles.assumptions.append(f"{listed([spellings[key], name])} are taken to be two participants.")
        elif key in MISSING:
            roles.assumptions.append(f"{quoted(name)} is taken to be a participant's id, not a missing one.")
        spellings[key] = name
    _doubt_combinations(roles, columns, len(names))
    n_rows = np.bincount(of_row)
    if np.median(n_rows) >= 20 and (strays := [names[i] for i in np.flatnonzero(n_rows == 1)]):
        roles.assumptions.append(
            f"An id with a single row is taken to be a participant: {listed(strays)}. If it is a slip, correct it."
        )
    return People(columns, of_row, names)


def _doubt_combinations(roles: Roles, columns: list[Column], count: int) -> None:
    """Ids that each site hands out anew look just like people who met several conditions."""
    ids = max(columns, key=lambda each: (bool(matching([each.name], PARTICIPANT.usual)), len(each.typed[1])))
    if count > len(ids.typed[1]):
        roles.assumptions.append(
            f"The {count:,} combinations of {listed(each.name for each in columns)} are taken to be different "
            f"people. If they are {len(ids.typed[1]):,} people in several conditions, the group results overstate "
            f"the evidence: use {naming('participant', [ids.name])}, and name the condition in --episode if "
            "learning restarts with it, or in a term such as MODEL+PARAMETER~COLUMN."
        )


def groups_of(roles: Roles, people: People) -> tuple[str, ...] | None:
    column = roles.column("group")
    if column is None:
        return None
    indices, keys = column.keyed
    if "" in keys:
        raise column.error(indices == keys.index(""), "but --group needs a group for every participant.")
    if (changes := differs_within(people.of_row, indices)).any():
        raise column.error(
            changes,
            "unlike this participant's earlier rows. --group takes a column that differs between people "
            "only. Leave the flag out; a condition that changes within people can enter a model as a term, as "
            "in MODEL+PARAMETER~COLUMN.",
        )
    roles.record("group", [column], "{}")
    labels = _joined_texts([column], _first_rows(indices))
    return tuple(labels[i] for i in indices[_first_rows(people.of_row)])


def ordering_of(roles: Roles, people: People, blocks_restart: bool) -> Ordering:
    trial_columns = roles.columns("trial")
    keys = [_trial_key(column, people, "trial" in roles.given) for column in trial_columns]
    episode_columns = roles.columns("episode")
    if not episode_columns and "episode" not in roles.given:
        episode_columns = _blocks_as_episodes(roles, people, keys, blocks_restart)
    roles.record("episode", episode_columns, "{}" if episode_columns else "one for each participant")
    rank, labels = _episodes(episode_columns, people)
    order, same_episode, repeated = _sorted(rank, keys)
    if repeated.any():
        restarts_allowed = roles.given.get("episode") == [] and "trial" not in roles.given
        if not (restarts_allowed and _only_restarts(roles, rank, keys[0])):
            raise _repeated_trial(roles, people, trial_columns, order, repeated)
        _doubt_one_person(roles, trial_columns[0])
        roles.notes.append(f"{quoted(trial_columns[0].name)} restarts, so trials are kept in file order.")
        roles.used.add(trial_columns[0].name)
        trial_columns, keys = [], []
        order, same_episode, _ = _sorted(rank, keys)
    roles.record("trial", trial_columns, "{}" if trial_columns else "in file order")
    if (same_episode & (order[1:] < order[:-1])).any():
        roles.notes.append(
            f"Rows are out of order, and were sorted by {listed(column.name for column in trial_columns)}. "
            "If they already stand in the order of presentation, use --trial none."
        )
    if not keys and (same_episode & (np.diff(roles.table.sheet_of_row[order]) != 0)).any():
        joined = (
            "Files with the same participant are taken to be one person's."
            if roles.given.get("episode") == []
            else "Learning carries on from one of a participant's files to the next, in the order read. "
            "--episode file restarts it."
        )
        roles.assumptions.append(f"{joined} If the files are different people's, use --participant file.")
    offsets = np.concatenate([[0], np.flatnonzero(~same_episode) + 1, [len(order)]]).astype(np.intp)
    if len(offsets) > len(order) > 2 and "participant" not in roles.given and not episode_columns:
        problem = "and every row has another value, so it seems to number rows. Use --participant COLUMN"
        raise people.columns[0].error(np.ones(1), f"{problem}, or --participant none.")
    return Ordering(order, offsets, labels, _trial_labels(trial_columns, order, offsets))


def _doubt_one_person(roles: Roles, restarting: Column) -> None:
    if not roles.assumes_one_person or "episode" in roles.settings:
        return
    blocks = (roles.table[name] for name in matching(roles.table.names, (*BLOCK_NAMES, *SESSION_NAMES)))
    if len(np.unique(crossed(*(each.typed[0] for each in (restarting, *blocks))))) < len(roles.table):
        roles.findings.append(
            Finding(
                (),
                f"All rows would be one participant's, but {quoted(restarting.name)} restarts, as for a new person.",
                "Name the column of people with --participant, or add --participant none if there is just one.",
            )
        )


def _trial_key(column: Column, people: People, named: bool) -> Array:
    """(rows,): numbers that put the trials in order."""
    values, is_text = column.parsed
    if (absent := ~np.isfinite(values) & ~is_text).any():
        problem = f"so the trial has no place in the order. {_DROP} {keeping_filled(column.name)}"
        raise column.error(absent, f"{problem}; --trial none keeps the file's order.")
    if not is_text.any():
        return values
    indices, keys = column.keyed
    numbered = [match for key in keys if (match := re.fullmatch(r"(\D+)(\d{1,15})", key))]
    if len(numbered) == len(keys) and len({match[1] for match in numbered}) == 1:
        return np.asarray(np.array([int(match[2]) for match in numbered])[indices])
    if not named or not is_text.all():
        problem = f"which is not a trial number. {_DROP} --where; --trial none keeps the file's order."
        raise column.error(is_text, problem)
    # Words such as 'pre' and 'post' have no order but that in which each participant met them.
    return crossed(people.of_row, indices)


def _blocks_as_episodes(
    roles: Roles, people: People, keys: list[Array], blocks_restart: bool
) -> list[Column]:
    def varying(names: list[str]) -> list[Column]:
        columns = [roles.table[name] for name in names]
        return [column for column in columns if differs_within(people.of_row, column.keyed[0]).any()]

    blocks = varying(matching([*roles.free, *roles.given.get("trial", [])], BLOCK_NAMES))
    if not blocks:
        for column in varying(matching(roles.free, SESSION_NAMES)):
            roles.assumptions.append(
                f"Learning is taken to carry on across {quoted(column.name)}. "
                f"If it restarts, add {naming('episode', [column.name])}."
            )
        return []
    block = blocks[0]
    if len(blocks) > 1:
        doubt = f"{quoted(blocks[1].name)} changes too"
    elif not blocks_restart:
        doubt = f"in a {roles.spec['paradigm']} study learning often carries on"
    else:
        doubt = _doubt_about(block, people, keys)
    if doubt:
        raise block.error(
            differs_within(people.of_row, block.keyed[0]),
            f"unlike this participant's first row, but {doubt}. Use {naming('episode', [block.name])} if "
            "learning restarts with it, or --episode none if learning carries on.",
        )
    roles.assumptions.append(
        f"Learning is taken to restart with each {quoted(block.name)}. If it carries on, use --episode none."
    )
    roles.guessed_episode = True
    return blocks


def _doubt_about(block: Column, people: People, keys: list[Array]) -> str:
    """Why the column cannot be taken for the episode; empty if it can."""
    if len(keys) != 1:
        return "no single column of trial numbers restarts with it"
    rows = grouped(people.of_row)
    pair = crossed(people.of_row, block.keyed[0])[rows]
    starts = np.flatnonzero(changes(pair))
    if len(starts) > pair.max() + 1:
        return "its values do not each form one run of rows"
    lowest, highest = np.minimum.reduceat(keys[0][rows], starts), np.maximum.reduceat(keys[0][rows], starts)
    same_person = np.diff(people.of_row[rows][starts]) == 0
    apart = (lowest[1:] > highest[:-1]) | (highest[1:] < lowest[:-1])
    return "the trial numbers do not restart with it" if (apart & same_person).any() else ""


def _check_for_stray_episode(column: Column) -> None:
    """Among numbered episodes, NA or a slip on one row would silently become an episode of its own."""
    indices, keys = column.keyed
    words = [i for i, key in enumerate(keys) if key and as_integer(key) is None]
    if 0 < len(words) <= len(keys) / 2:
        counts = np.bincount(indices)
        for word in words:
            if keys[word] in MISSING or counts[word] == 1:
                problem = "among numbered episodes. Correct it, or drop such rows with --where."
                raise column.error(indices == word, problem)


def _episodes(columns: list[Column], people: People) -> tuple[Array, Array | pd.Categorical]:
    """(rows,): the position of each row's episode among all episodes, and its label."""
    if not columns:
        return people.of_row, np.ones(len(people.of_row), dtype=int)
    for column in columns:
        empty = column.mapped(lambda key: key == "")
        if empty.any() and (partly := differs_within(people.of_row, empty)).any():
            raise column.error(
                empty & np.isin(people.of_row, people.of_row[partly]),
                f"so the row has no --episode. Fill it in. {_DROP} {keeping_filled(column.name)}.",
            )
        _check_for_stray_episode(column)
    label = crossed(*(column.keyed[0] for column in columns))
    episode = crossed(people.of_row, label)
    first = _first_rows(episode)
    integers = [as_integer(key) for key in columns[0].keyed[1]]
    labels: Array | pd.Categorical
    if len(columns) == 1 and None not in integers:
        labels = np.array(integers)[label]
        within = np.asarray(labels[first])
    else:
        merged, texts = pd.factorize(np.array(_joined_texts(columns, _first_rows(label)), dtype=object))
        labels, within = pd.Categorical.from_codes(merged[label], pd.Index(texts)), first
    return np.argsort(np.lexsort([within, people.of_row[first]])).astype(np.int32)[episode], labels


def _sorted(rank: Array, keys: list[Array]) -> tuple[Array, Array, Array]:
    """The rows in order, and whether each later one shares its episode, and its trial, with the last."""
    if (
        len(keys) == 1
        and ((rank[1:] > rank[:-1]) | (rank[1:] == rank[:-1]) & (keys[0][1:] > keys[0][:-1])).all()
    ):
        return np.arange(len(rank)), rank[1:] == rank[:-1], np.zeros(len(rank) - 1, dtype=bool)
    position = rank.astype(np.int64)
    for key in keys:
        codes, distinct = pd.factorize(key, sort=True)
        if int(position.max()) > len(rank):
            position = pd.factorize(position, sort=True)[0]
        position = position * len(distinct) + codes
    if keys and position.max() < 4 * len(rank):
        # With few gaps and no repeats, each row can be dropped into its place, which beats sorting.
        places = np.full(position.max() + 1, -1)
        places[position] = np.arange(len(rank))
        if len(order := places[places >= 0]) == len(rank):
            return order, np.diff(rank[order]) == 0, np.zeros(len(rank) - 1, dtype=bool)
    order = np.argsort(position, kind="stable")
    return order, np.diff(rank[order]) == 0, (np.diff(position[order]) == 0) & bool(keys)


def _only_restarts(roles: Roles, rank: Array, key: Array) -> bool:
    """Whether trial numbers only ever rise or fall back to their start, with no run of rows saved twice."""
    rows = np.argsort(rank, kind="stable")
    person, number = rank[rows], key[rows]
    new_person = np.diff(person, prepend=-1) != 0
    lowest = np.minimum.reduceat(number, np.flatnonzero(new_person))[person]
    step = np.diff(number, prepend=-np.inf)
    restart = (step < 0) & (number == lowest)
    if not (new_person | restart | (step > 0)).all():
        return False
    table = roles.table
    everywhere = [name for name, where in table.positions.items() if len(where) == len(table.files.sheets)]
    content = crossed(rank, *(table[name].typed[0] for name in everywhere))
    seen_before = np.ones(len(rank), dtype=bool)
    seen_before[_first_rows(content)] = False
    return not np.logical_and.reduceat(seen_before[rows], np.flatnonzero(new_person | restart)).any()


def _repeated_trial(
    roles: Roles, people: People, columns: list[Column], order: Array, repeated: Array
) -> DataError:
    later, earlier = order[1:][repeated], order[:-1][repeated]
    row, twin = int(later.min()), int(earlier[later.argmin()])
    trial = ", ".join(f"{printable(column.name)} {quoted(column.text(row))}" for column in columns)
    return DataError(
        f"{roles.table.place(row)}: participant {quoted(people.names[people.of_row[row]])} has {trial} "
        f"again, after {roles.table.place(twin)}; {counted(len(later), 'row')} in all. If trial numbers "
        "restart, use --episode COLUMN where learning restarts too, or --episode none where it carries on. "
        "--trial takes several columns, and --trial none keeps the file's order. If these are different "
        "people, use --participant. If rows were saved twice, remove them."
    )


def _trial_labels(columns: list[Column], order: Array, offsets: Array) -> Array:
    """(rows,): the file's trial numbers if it has plain ones, or else a count from 1 in each episode."""
    if len(columns) == 1 and not columns[0].parsed[1].any():
        values = columns[0].parsed[0]
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        return whole if (whole == values).all() else values
    labels = np.empty(len(order), dtype=np.int64)
    labels[order] = np.arange(len(order)) - np.repeat(offsets[:-1], np.diff(offsets)) + 1
    return labels
