"""Whether the verdict survives a tenfold change in a setting that was estimated or assumed, not fitted."""

from dataclasses import replace

from cogfit.comparison.fitted import Fitted
from cogfit.comparison.selection import Selection, select
from cogfit.core.errors import DataError
from cogfit.fitting import Fit
from cogfit.fitting.labelling import labelled_fit

FACTOR = 10


def sensitivity_warnings(fitted: Fitted, selection: Selection) -> tuple[str, ...]:
    settings = {
        setting
        for fit in fitted.fits.values()
        for part in fit.model.parts
        for setting in part.model.sensitive_to
    }
    warnings = []
    for setting in sorted(settings):
        fits = {name: _refitted(fit, fitted, setting) for name, fit in fitted.fits.items()}
        before = _finding(selection)
        try:
            after = _finding(select(replace(fitted, fits=fits).log_evidence))
        except DataError:
            after = "no model can produce some participant's choices"
        if after != before:
            warnings.append(
                f"The verdict depends on {setting}: at the value used, {before}; at {FACTOR} times that, {after}."
            )
    return tuple(warnings)


def _refitted(fit: Fit, fitted: Fitted, setting: str) -> Fit:
    spaces = [
        replace(
            space,
            fixed={key: value * FACTOR ** key.startswith(setting) for key, value in space.fixed.items()},
        )
        if setting in part.model.sensitive_to and setting in space.fixed
        else space
        for part, space in zip(fit.model.parts, fit.spaces, strict=True)
    ]
    if all(new is old for new, old in zip(spaces, fit.spaces, strict=True)):
        return fit
    return labelled_fit(fit.name, fit.model, spaces, fitted.trials, fit.seed, ())


def _finding(selection: Selection) -> str:
    leader = selection.bms.alpha.idxmax()
    return f"{leader} leads {'inconclusively' if selection.verdict.startswith('Inconclusive') else 'conclusively'}"
