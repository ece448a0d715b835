"""Which tables a result has, and what ``run.json`` records about it."""

import math
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from cogfit.comparison.compare import Comparison
from cogfit.comparison.fitted import Fitted
from cogfit.comparison.selection import Selection
from cogfit.report.evidence_file import EvidenceFile
from cogfit.report.folder import ResultsFolder

FORMAT_VERSION = 1
"""Goes up when a file, column or key is removed or changes its meaning."""


def save_fits(
    folder: ResultsFolder, result: Fitted, command: str, options: Mapping[str, Any], seed: int
) -> None:
    """Write the result of ``fit`` or ``compare``."""
    whole = {
        "evidence.csv": result.evidence,
        "parameters.csv": result.parameters,
        "rungs.csv": result.rungs,
        "weights.csv": result.weights,
    }
    trials, reading = result.trials, result.trials.reading
    record = {
        "reading": {
            "paradigm": trials.paradigm,
            "roles": reading.roles,
            "left_out": reading.left_out,
            "notes": reading.notes,
            "assumptions": reading.assumptions,
            "spec": reading.spec,
        },
        "models": {name: fit.resolved for name, fit in result.fits.items()},
        "data_sha256": reading.sha256,
        "seed": seed,
        "notes": result.notes,
        "warnings": result.warnings,
    }
    if isinstance(result, Comparison):
        whole |= {"group.csv": result.group, "by_group.csv": result.by_group}
        record |= _conclusion(result.selection)
        record["groups"] = {label: _conclusion(part) for label, part in result.groups.items()}
    tables: dict[str, Iterable[pd.DataFrame]] = {
        name: [table] for name, table in whole.items() if table is not None
    }
    # One model at a time, since the predictions of a large study are far larger than its data.
    tables["predictions.csv"] = map(result.predictions_of, result.fits)
    folder.write(tables, _record(command, options, record))


def save_selection(
    folder: ResultsFolder, selection: Selection, source: EvidenceFile, options: Mapping[str, Any]
) -> None:
    """Write the result of ``bms``."""
    record = {
        "models": {name: name for name in selection.log_evidence.columns},
        "data_sha256": source.sha256,
        "warnings": (*source.warnings, *selection.warnings),
        **_conclusion(selection),
    }
    tables = {"evidence.csv": [selection.evidence], "group.csv": [selection.group]}
    folder.write(tables, _record("bms", options, record))


def _conclusion(selection: Selection) -> dict[str, Any]:
    return {"bor": selection.bms.bor, "verdict": selection.verdict}


def _record(command: str, options: Mapping[str, Any], details: Mapping[str, Any]) -> dict[str, Any]:
    versions = {name: version(name) for name in ("cogfit", "numpy", "scipy", "pandas")}
    record = {"format_version": FORMAT_VERSION, "command": command, "options": options, **details}
    return dict(_plain({**record, "versions": {**versions, "python": platform.python_version()}}))


def _plain(value: Any) -> Any:
    """``value`` in JSON's own types. JSON has no infinity, so that becomes the text ``inf``."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
