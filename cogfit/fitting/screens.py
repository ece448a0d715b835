"""How many points a search screens, and from how many it climbs."""

import math

from cogfit.fitting.space import Space
from cogfit.models.base import Model, response_params

POINTS_PER_SCOUT, MOST_SCOUTS = 12, 32
SMALL_SCREEN = 64


def screen_size(model: Model, space: Space) -> int:
    dimensions = len(space.continuous)
    usual = min(32 * dimensions * max(dimensions - 1, 1), 512)
    if any(name in space.continuous for each in model.varying for name in each.names):
        # The plain model's own search gives a start on the right peak, so fewer points find the same optima.
        usual = max(usual // 3, min(usual, SMALL_SCREEN))
    if model.hints.regression_weights and not space.continuous.keys() <= response_params(model):
        # A regression has one peak only while its terms stay as they are.
        return usual
    return model.screen_points or usual


def race_size(model: Model, space: Space) -> tuple[int, int]:
    """The points screened, and the scouts that start from them."""
    n_screened = screen_size(model, space)
    if model.hints.starts:
        return max(2 * n_screened, POINTS_PER_SCOUT * model.hints.starts), model.hints.starts
    return n_screened, min(math.ceil(n_screened / POINTS_PER_SCOUT), MOST_SCOUTS)
