"""Small synthetic studies, the ways to save them, and a comparison of readings."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from cogfit.core.errors import DataError
from cogfit.reading import read_trials

PEOPLE = ("007", "Zoë Müller", "10")


def paired_study(seed=0, tasks=2, steps=5):
    """Cue differences, choices coded left/right with one missed, and awkward ids."""
    rng = np.random.default_rng(seed)
    row = np.arange(len(PEOPLE) * tasks * steps)
    cues = rng.normal(0, 1.4, (3, len(row))).round(2)
    value = np.array([1, 0.5, -0.3]) @ cues
    frame = pd.DataFrame(
        {
            "participant": np.array(PEOPLE)[row // (tasks * steps)],
            "task": row // steps % tasks + 1,
            "trial": row % steps + 1,
            **{f"x{i + 1}": cue for i, cue in enumerate(cues)},
            "choice": np.where(value + rng.normal(size=len(row)) > 0, "left", "right"),
            "winner": np.where(value + rng.normal(size=len(row)) > 0, "left", "right"),
        }
    )
    frame.loc[rng.integers(len(row)), "choice"] = None
    return frame


def table(text, **keywords):
    """Read rows that are typed with spaces between cells, bars between rows and _ for an empty cell."""
    header, *rows = [row.split() for row in text.split("|")]
    cells = [[None if cell == "_" else cell for cell in row] for row in rows]
    return read_trials(pd.DataFrame(cells, columns=header), **keywords)


def refusal(read, *arguments, **keywords):
    with pytest.raises(DataError) as caught:
        read(*arguments, **keywords)
    return str(caught.value)


def assert_mentions(message, *parts):
    assert [part for part in parts if part not in message] == [], message


def told_to_user(trials):
    return " ".join([*trials.reading.notes, *trials.reading.assumptions])


def assert_same(one, other):
    """Everything that a model can see is equal."""
    assert (one.paradigm, one.participants, one.groups) == (other.paradigm, other.participants, other.groups)
    assert len(one.options) == len(other.options)
    for name in ("offsets", "owner", "response", "scored", "feedback"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)
    for group in ("stimuli", "outcomes", "hidden"):
        assert getattr(one, group).keys() == getattr(other, group).keys()
        for name, column in getattr(one, group).items():
            np.testing.assert_allclose(column, getattr(other, group)[name], rtol=1e-12, err_msg=name)


def _text(encoding="utf-8", suffix=".csv", edit=lambda text: text, **dialect):
    def save(frame, folder):
        path = folder / f"study{suffix}"
        path.write_bytes(
            edit(frame.to_csv(index=False, **{"lineterminator": "\n", **dialect})).encode(encoding)
        )
        return path

    return save


def _method(name, method, **keywords):
    def save(frame, folder):
        getattr(frame, method)(folder / name, **keywords)
        return folder / name

    return save


def _ragged(frame, folder):
    notes = ["slow" if i % 3 == 0 else None for i in range(len(frame))]
    return _text(edit=lambda text: text.replace(",\n", "\n"))(frame.assign(note=notes), folder)


def _aligned(frame, folder):
    rows = list(csv.reader(frame.to_csv(index=False, na_rep="NA").splitlines()))
    lines = ["".join((f'"{cell}"' if " " in cell else cell).rjust(16) for cell in row) for row in rows]
    (folder / "study.dat").write_text("\n".join(lines), encoding="utf-8")
    return folder / "study.dat"


def _r_table(frame, folder):
    dialect = {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC, "na_rep": "NA"}
    frame.set_axis([str(i + 1) for i in range(len(frame))]).to_csv(
        folder / "r.txt", index_label=False, **dialect
    )
    return folder / "r.txt"


def _titled_workbook(frame, folder):
    with pd.ExcelWriter(folder / "study.xlsx") as writer:
        pd.DataFrame().to_excel(writer, sheet_name="empty")
        frame.to_excel(writer, sheet_name="data", index=False, startrow=3, startcol=1)
        writer.sheets["data"]["A1"] = "Study 1"
    return folder / "study.xlsx"


def _spss(frame, folder):
    pytest.importorskip("pyreadstat").write_sav(frame.fillna({"choice": ""}), str(folder / "study.sav"))
    return folder / "study.sav"


def _json_by_person(frame, folder):
    people = [
        {"participant": name, "trials": json.loads(own.drop(columns="participant").to_json(orient="records"))}
        for name, own in frame.groupby("participant", sort=False)
    ]
    (folder / "study.json").write_text(json.dumps(people))
    return folder / "study.json"


def _file_each(frame, folder):
    for i, (_, own) in enumerate(frame.groupby("participant", sort=False)):
        # Each file has its own column order and letter case, and s9 must come before s10.
        own = own.iloc[:, ::-1].rename(columns=str.upper) if i % 2 else own
        own.to_csv(folder / f"s{i + 9}.csv", index=False)
    return folder


WAYS = {
    "comma": _text(),
    "comma and space": _text(edit=lambda text: text.replace(",", ", ")),
    "semicolon with decimal commas": _text(sep=";", decimal=","),
    "tab with decimal commas": _text(suffix=".tsv", sep="\t", decimal=","),
    "quoted decimal commas": _text(decimal=","),
    "bar": _text(sep="|"),
    "space": _text(suffix=".txt", sep=" ", na_rep="NA"),
    "aligned spaces": _aligned,
    "R's write.table": _r_table,
    "all quoted": _text(quoting=csv.QUOTE_ALL),
    "byte-order mark": _text("utf-8-sig", lineterminator="\r\n"),
    "carriage returns": _text(lineterminator="\r"),
    "UTF-16": _text("utf-16", ".txt", sep="\t", lineterminator="\r\n"),
    "Windows-1252": _text("cp1252", sep=";"),
    "title rows": _text(edit=lambda text: "Study 1, pilot\n\nExported: today,,,,,,,\n" + text),
    "title and semicolons": _text(sep=";", decimal=",", edit=lambda text: "Study 1, pilot\nsep=;\n" + text),
    "blank rows": _text(edit=lambda text: text.replace("\n", "\n\n,,,,,,,\n")),
    "trailing separators": _text(edit=lambda text: text.replace("\n", ",,\n")),
    "ragged rows": _ragged,
    "repeated header": _text(edit=lambda text: text.replace("\n10,", f"\n{text.split()[0]}\n10,", 1)),
    "row numbers": _method("study.csv", "to_csv"),
    "xlsx": _method("study.xlsx", "to_excel", index=False),
    "xlsx with a title": _titled_workbook,
    "ods": _method("study.ods", "to_excel", index=False),
    "SPSS": _spss,
    "JSON": _method("study.json", "to_json", orient="records"),
    "JSON Lines": _method("study.jsonl", "to_json", orient="records", lines=True),
    "JSON columns": _method("study.json", "to_json"),
    "JSON by person": _json_by_person,
    "Parquet": _method("study.parquet", "to_parquet"),
    "folder": _file_each,
    "glob": lambda frame, folder: str(_file_each(frame, folder) / "s*.csv"),
    "indexed frame": lambda frame, folder: frame.set_index(["participant", "task"]),
    "nullable frame": lambda frame, folder: frame.convert_dtypes().astype({"choice": "category"}),
}
