import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cogfit import between_conditions, between_groups, group_bms
from cogfit.comparison import enumeration, sampling

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"
TABLE = pd.DataFrame(
    np.random.default_rng(0).normal(-50, 3, (8, 3)), pd.Index(list("stuvwxyz"), name="id"), ["a", "b", "c"]
)
AGES = ["young", "old"] * 4


def record():
    return json.loads(Path("out/run.json").read_text(), parse_constant=pytest.fail)


def test_compare_with_families_groups_and_the_exact_method(command):
    trials = pd.read_csv(EXAMPLE)
    trials.assign(site=pd.factorize(trials.participant)[0] % 2).to_csv("d.csv", index=False)
    flags = ["--family", "heuristic=ttb,ew", "--group", "site", "--method", "exact", "--out", "out"]
    status, out, _ = command("compare", "d.csv", "--models", "guess,ttb,ew", *flags)
    assert status == 0
    evidence = pd.read_csv("out/evidence.csv").log_evidence.to_numpy().reshape(-1, 3)
    families = pd.read_csv("out/families.csv")
    assert families[["family", "models"]].values.tolist() == [["heuristic", "ttb,ew"], ["guess", "guess"]]
    assert_allclose(families.pxp, group_bms(evidence, method="exact", families={"h": [1, 2]}).pxp)
    expected = between_groups([evidence[::2], evidence[1::2]], method="exact").p_same
    assert_allclose([pd.read_csv("out/between.csv").p_same[0], record()["between"]["p_same"]], expected)
    assert (record()["algorithm"], record()["converged"]) == ("enumeration", True)
    assert record()["families"]["verdict"] in out
    assert record()["between"]["verdict"] in out


@pytest.mark.parametrize("long", [False, True])
def test_bms_reads_groups_from_either_layout(command, long):
    table = TABLE.assign(age=AGES).reset_index()
    table = table.melt(["id", "age"], var_name="model", value_name="log_evidence") if long else table
    table.to_csv("e.csv", index=False)
    assert command("bms", "e.csv", "--group", "age", "--out", "out").status == 0
    assert_allclose(pd.read_csv("out/between.csv").p_same, between_groups([TABLE[::2], TABLE[1::2]]).p_same)
    assert_allclose(pd.read_csv("out/by_group.csv").pxp[3:], group_bms(TABLE[1::2]).pxp)


def test_bms_takes_several_files_as_conditions(command):
    TABLE.to_csv("before.csv")
    (2 * TABLE).iloc[::-1, ::-1].to_csv("after.csv")
    status, out, _ = command("bms", "before.csv", "after.csv", "--out", "out")
    assert status == 0
    assert_allclose(pd.read_csv("out/between.csv").pxp_same, between_conditions([TABLE, 2 * TABLE]).pxp_same)
    assert record()["verdict"] in out
    assert len(record()["data_sha256"]) == 2


def test_unconverged_sampling_shows_in_the_terminal_and_the_files(command, monkeypatch):
    monkeypatch.setattr(enumeration, "MOST_CELLS", 0)
    monkeypatch.setattr(sampling, "PARTICLES", (1, 1))
    TABLE.to_csv("e.csv")
    _, out, err = command("bms", "e.csv", "--method", "exact", "--out", "out")
    for text in [out, err, record()["warnings"][0]]:
        assert "did not converge" in text
    assert (record()["algorithm"], record()["converged"]) == ("sampling", False)
    assert (pd.read_csv("out/group.csv").pxp_se > 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bms", "e.csv", "--family", "a,b"], "Cannot read --family"),
        (["bms", "e.csv", "--family", "f=a", "--family", "f=b"], "'f' twice"),
        (["bms", "e.csv", "--method", "gibbs"], "variational or exact"),
        (["bms", "e.csv", "e.csv"], "are the same"),
        (["bms", "e.csv", "fewer.csv"], "same participants"),
        (["bms", "e.csv", "fewer.csv", "--group", "a"], "Give one file"),
        (["bms", "moved.csv", "--group", "age"], "also in another group"),
        (["compare", EXAMPLE, "--models", "ttb,ew", "--family", "f=ttb,io"], "'io', which is not compared"),
    ],
)
def test_refusals(refusal, arguments, message):
    TABLE.to_csv("e.csv")
    TABLE[1:].to_csv("fewer.csv")
    Path("moved.csv").write_text("id,age,model,log_evidence\n1,old,a,-1\n1,young,b,-2\n")
    assert message in refusal(*arguments)


def test_fit_has_no_selection_flags(command):
    assert command("fit", EXAMPLE, "--models", "guess", "--method", "exact").status == 2
