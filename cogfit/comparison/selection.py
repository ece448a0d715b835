"""From a table of log evidence, whatever its source, to the group table and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cogfit.comparison.bms import GroupBMS, group_bms
from cogfit.comparison.display import Displayed, shown_probability
from cogfit.comparison.evidence import DECISIVE, TIE, checked_evidence, evidence_table, posterior, relative
from cogfit.comparison.verdict import listed, verdict


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Displayed):
    """Model selection for one set of participants."""

    log_evidence: pd.DataFrame
    """One row a participant and one column a model."""
    bms: GroupBMS
    verdict: str

    @property
    def evidence(self) -> pd.DataFrame:
        """``participant, model, log_evidence, posterior``."""
        return evidence_table(self.log_evidence)

    @property
    def group(self) -> pd.DataFrame:
        """``model, n_best, n_tied, n_decisive, sum_log_evidence, frequency, xp, pxp``."""
        values = self.log_evidence.to_numpy()
        best = relative(values) >= -TIE
        alone = best.sum(axis=1, keepdims=True) == 1
        columns = {
            "n_best": (best & alone).sum(axis=0),
            "n_tied": (best & ~alone).sum(axis=0),
            "n_decisive": (posterior(values) > DECISIVE).sum(axis=0),
            "sum_log_evidence": values.sum(axis=0),
            "frequency": self.bms.frequency,
            "xp": self.bms.xp,
            "pxp": self.bms.pxp,
        }
        return pd.DataFrame(columns, self.log_evidence.columns).reset_index()

    @property
    def warnings(self) -> tuple[str, ...]:
        found = []
        impossible = self.bms.alpha.index[self.bms.alpha == 0]
        if len(impossible):
            found.append(
                f"Left out of the group analysis, with log evidence -inf for everybody: {listed(impossible)}."
            )
        if not self.bms.converged:
            found.append(
                f"The group analysis did not converge in {self.bms.iterations} iterations. "
                "Do not report its frequencies or exceedance probabilities."
            )
        return tuple(found)

    def _blocks(self) -> list[str | pd.DataFrame]:
        risk = f"Probability that all models are equally common (BOR): {shown_probability(self.bms.bor)}"
        return [self.group, risk, self.verdict]


def select(log_evidence: pd.DataFrame, assumptions: Sequence[str] = ()) -> Selection:
    """Run group selection on (participants, models) log evidence. The verdict repeats ``assumptions``."""
    evidence = checked_evidence(log_evidence)
    bms = group_bms(evidence)
    return Selection(evidence, bms, verdict(evidence, bms, assumptions))
