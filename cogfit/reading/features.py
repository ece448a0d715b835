"""Category learning and regression: features, and a response that is a label or a number."""

import re

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.trials import NO_CHOICE, CueFacts
from cogfit.reading import options as labelling
from cogfit.reading.column import Column
from cogfit.reading.content import Content, matrices
from cogfit.reading.options import Options
from cogfit.reading.outcomes import feedback_of, outcome_columns, outcome_of
from cogfit.reading.roles import Roles
from cogfit.reading.wording import listed, quoted


def read_category(roles: Roles) -> Content:
    choice = roles.with_bare_codes(roles.required("choice"))
    columns = outcome_columns(roles)
    if not any(columns):
        raise roles.absent("outcome", " (the true category) or --correct")
    options = labelling.stated_options(roles) or _categories(choice, columns[0])
    response = options.indices(choice)
    labelling.record_choice(roles, choice, options, response, f"categories {', '.join(options.labels)}")
    outcome = outcome_of(roles, columns, options, response)
    features, facts = _features(roles)
    return Content(
        options=options.labels,
        response=response,
        answered=response != NO_CHOICE,
        feedback=feedback_of(roles, outcome != NO_CHOICE),
        stimuli={"features": features},
        outcomes={"outcome": outcome},
        cues=facts,
    )


def read_regression(roles: Roles) -> Content:
    column = roles.with_bare_codes(roles.required("response"))
    response = roles.numbers(column)
    roles.record("response", [column], "{}")
    labelling.record_missed(roles, column, np.isnan(response))
    target = roles.required("outcome")
    outcome = roles.numbers(target)
    roles.record("outcome", [target], "{} (the true value)")
    features, facts = _features(roles)
    return Content(
        options=(),
        response=response,
        answered=~np.isnan(response),
        feedback=feedback_of(roles, ~np.isnan(outcome)),
        stimuli={"features": features},
        outcomes={"outcome": outcome},
        cues=facts,
    )


def _features(roles: Roles) -> tuple[Array, CueFacts]:
    columns = [roles.table[name] for name in roles.family("features") or roles.family("cues_or_features")]
    if not columns:
        raise roles.absent("features")
    # One feature may well be 1, 10 or 100, so only leading zeros mark it as a bit string.
    split = len(columns) == 1 and any(re.fullmatch("0[01]+", text) for text in columns[0].typed[1])
    [features], names = matrices(roles, [columns], split)
    roles.record("features", columns, "{}" + (f" ({len(names)} bits)" if len(names) > len(columns) else ""))
    if constant := [name for name, spread in zip(names, np.ptp(features, axis=1), strict=True) if not spread]:
        roles.notes.append(f"The stimuli never differ in {listed(constant)}.")
    return features, CueFacts(names, (1.0,) * len(names))


def _categories(choice: Column, outcome: Column | None) -> Options:
    chosen = labelling.labels_in(choice)
    keys = labelling.labels_in(outcome) if outcome else chosen[:2]
    if len(keys) < 2:
        keys = list(dict.fromkeys(keys + chosen))[:2]
    if len(keys) < 2:
        raise choice.error(~choice.missing, "and no other category occurs. Name them all with --options.")
    if strays := [key for key in chosen if key not in keys]:
        if outcome and not set(keys) <= set(chosen):
            raise choice.error(
                choice.mapped(lambda key: key == strays[0]),
                f"but column {quoted(outcome.name)} holds {listed(keys)}. Give both the same labels with "
                "--derive, or use --correct if the second says whether the choice was right.",
            )
        raise labelling.stray_label(choice, strays[0], keys)
    return labelling.spelled(labelling.in_order(keys), choice, *filter(None, [outcome]))
