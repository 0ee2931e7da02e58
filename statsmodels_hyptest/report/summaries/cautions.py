"""The notes for a test of coefficients that may not ask what its author means."""

from __future__ import annotations

from ...errors import listing
from ...quantities.cautions import Cautions, Condition

_MOST_NAMED = 4
_WHERE = {
    "level": "{variable} is {level}",
    "zero": "{variable} is 0",
    "mean": "{variable} is at its mean",
    "average": "the levels of {variable} are averaged",
    "contrasts": "the contrasts of {variable} are 0",
}


def caution_notes(cautions: Cautions) -> list[str]:
    """Return a note for each kind of caution that applies."""
    notes = []
    if cautions.conditional:
        alike: dict[tuple[Condition, ...], list[str]] = {}
        for name, conditions in cautions.conditional:
            alike.setdefault(conditions, []).append(name)
        sentences = [_holds(names, where) for where, names in list(alike.items())[:_MOST_NAMED]]
        notes.append(
            f"{' '.join(sentences)} For other levels or values, or an average over them, use"
            " ht.means or ht.slopes."
        )
    if cautions.partial:
        notes.append(
            f"For {listing(cautions.partial, most=_MOST_NAMED)}, statsmodels moves one column and"
            " holds fixed the others that are built from the same variable, so this is not the"
            " variable's marginal effect. ht.slopes and ht.means take in all its terms."
        )
    if cautions.unlike_units:
        narrow, wide = (f"{name} ({sd:.3g})" for name, sd in cautions.unlike_units)
        notes.append(
            "The order of raw coefficients depends on the predictors' units, and the standard"
            f" deviations of {narrow} and {wide} differ much. To compare effects per standard"
            " deviation, pass standardize=True."
        )
    return notes


def _holds(names: list[str], conditions: tuple[Condition, ...]) -> str:
    where = listing([_WHERE[each.kind].format(**each._asdict()) for each in conditions])
    are, hold = ("is", "holds") if len(names) == 1 else ("are", "hold")
    whole = "a polynomial" if [each.variable for each in conditions] == names else "an interaction"
    return f"{listing(names, most=_MOST_NAMED)} {are} part of {whole}, and {hold} where {where}."
