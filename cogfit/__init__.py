"""Find out which model of learning or decision-making describes your participants."""

from cogfit.comparison.bms import GroupBMS, group_bms
from cogfit.core.errors import CogfitError, DataError, ModelError
from cogfit.core.params import Param
from cogfit.core.responses import softmax
from cogfit.core.trials import Trials

__all__ = ["CogfitError", "DataError", "GroupBMS", "ModelError", "Param", "Trials", "group_bms", "softmax"]
