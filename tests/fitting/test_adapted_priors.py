"""Against the closed form of a normal likelihood under a normal prior."""

import numpy as np
from scipy.stats import norm

from cogfit.fitting.adapted_priors import adapted_gains


def posteriors(observed, sd):
    variance = sd**2 / (1 + sd**2)
    even = norm.ppf((np.arange(2000) + 0.5) / 2000)
    return (observed[:, None] / (1 + sd**2) + np.sqrt(variance) * even)[..., None]


def test_many_people_gain_what_their_true_population_would_give_them():
    spread, sd = np.hypot(0.6, 0.5), 0.5
    observed = 1 + spread * norm.ppf((np.arange(1000) + 0.5) / 1000)
    expected = norm.logpdf(observed, 1, spread) - norm.logpdf(observed, 0, np.hypot(1, sd))
    np.testing.assert_allclose(adapted_gains(posteriors(observed, sd)), expected, atol=0.1)


def test_nobody_is_judged_under_a_prior_fitted_to_themselves():
    np.testing.assert_allclose(adapted_gains(posteriors(np.array([2.5]), 0.3)), 0, atol=1e-12)
