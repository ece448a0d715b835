import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cogfit import group_bms

EVIDENCE = [[-10.5, -12.25, -30.0], [-20.0, -14.5, -np.inf], [-7.75, -9.0, -8.5]]
WIDE = "subject,a,b,c\n007,-10.5,-12.25,-30\n7,-20,-14.5,-inf\nx,-7.75,-9,-8.5\n"


def saved(text):
    Path("e.csv").write_text(text, encoding="utf-8")
    return "e.csv"


def pxp():
    return pd.read_csv("out/group.csv", index_col="model").pxp.to_dict()


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (WIDE, []),
        (WIDE.replace(",", ";").replace(".", ",").replace("-inf", "-Inf"), []),
        (WIDE.replace(",", "\t"), []),
        (WIDE.replace("subject", ""), []),
        (WIDE.replace("subject", "person").replace("\nx", "\n8"), []),
        (WIDE.replace("subject", "person").replace("7,", "7s,"), []),
        ('"","id","a","b","c"\n"1",p,-10.5,-12.25,-30\n"2",q,-20,-14.5,-Inf\n"3",r,-7.75,-9,-8.5\n', []),
        ("a,b,c\n-10.5,-12.25,-30\n-20,-14.5,-inf\n-7.75,-9,-8.5\n", ["--participant", "none"]),
        ("id,a,b,c\n1,21,24.5,60\n2,40,29,inf\n3,15.5,18,17\n", ["--input", "bic"]),
        (
            "id,sex,a,b,c\n1,f,-10.5,-12.25,-30\n2,m,-20,-14.5,-inf\n3,f,-7.75,-9,-8.5\n",
            ["--models", "a,b,c"],
        ),
    ],
)
def test_tables_from_other_tools(command, text, flags):
    status, out, err = command("bms", saved(text), "--out", "out", *flags)
    assert (status, err) == (0, "")
    assert pxp() == pytest.approx(dict(zip("abc", group_bms(EVIDENCE).pxp, strict=True)))
    assert "Inconclusive" in out


def test_awkward_names_survive_the_round_trip(command):
    ids = ["=1+1", "007", "7", "-3", "'=x", "a,b", "NA", "Zoë", "@x", 'say "hi"']
    values = np.random.default_rng(0).normal(-50, 3, (len(ids), 2))
    pd.DataFrame(values, pd.Index(ids, name="id"), ["=cmd", "[red]b\x1b[2J"]).rename({"'=x": "''=x"}).to_csv(
        "e.csv"
    )
    status, out, _ = command("bms", "e.csv", "--out", "first")
    assert status == 0
    assert r"[red]b\x1b[2J" in out
    assert "\x1b" not in out
    written = pd.read_csv("first/evidence.csv", dtype=str, keep_default_na=False)
    assert list(written.participant[::2]) == ["'=1+1", "007", "7", "-3", "''=x", *ids[5:8], "'@x", ids[9]]
    assert written.model[0] == "'=cmd"
    assert command("bms", "first/evidence.csv", "--out", "second").status == 0
    for name in ["evidence.csv", "group.csv"]:
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (WIDE.replace("-14.5", "NaN"), [], "participant '7' under model 'b' is 'NaN'"),
        (WIDE.replace("-14.5", ""), [], "participant '7' under model 'b'"),
        (WIDE.replace("-14.5", "failed"), [], "participant '7' under model 'b' is 'failed'"),
        (WIDE.replace("-inf", "inf"), [], "participant '7' under model 'c'"),
        (WIDE.replace("007", "x"), [], "'x' appears twice"),
        (WIDE.replace("007", ""), [], "line 2"),
        (WIDE.replace(",c", ",b"), [], "several columns called 'b'"),
        (WIDE, ["--models", "a,d"], "no model 'd'"),
        (WIDE, ["--input", "dic"], "Unknown --input"),
        (WIDE, ["--decimal", "dot"], "comma"),
        ("a,b,c\n-1.5,-2,-3\n-2,-1,-4\n", [], "--participant none"),
        ("a,b,c\n15,20,30\n20,10,40\n", ["--input", "bic"], "--participant none"),
        ("a,b,c\nNaN,-2,-3\n-2,-1,-4\n", [], "--participant none"),
        ("id,a\n1,-2\n2,-3\n", [], "two models"),
        ("participant,model,log_evidence\n1,a,-1\n1,b,-2\n2,a,-3\n", [], "participant '2' under model 'b'"),
        ("participant,model,log_evidence\n1,a,-1\n1,b,-2\n1,a,-3\n", [], "participant '1' has twice"),
        ("participant,model,bic\n1,a,1\n1,b,2\n", [], "--input"),
        ("", [], "is empty"),
    ],
)
def test_refusals(refusal, text, flags, message):
    assert message in refusal("bms", saved(text), *flags)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (WIDE.replace("-inf", "9").replace("-", ""), [], "--input bic"),
        (WIDE.replace("-inf", "-9"), ["--input", "bic"], "leave out"),
    ],
)
def test_a_suspicious_sign_is_pointed_out(command, text, flags, message):
    assert message in command("bms", saved(text), "--out", "out", *flags).err
    assert message in json.loads(Path("out/run.json").read_text())["warnings"][0]


def test_its_input_is_never_replaced(command, refusal):
    command("bms", saved(WIDE), "--out", "out")
    before = Path("out/evidence.csv").read_bytes()
    assert "is an input" in refusal("bms", "out/evidence.csv", "--models", "a,b", "--out", "out")
    assert Path("out/evidence.csv").read_bytes() == before
