"""The summary of a ranking of predictors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed
from ..digits import format_error, format_probability, format_share, share_error
from ..summary import Summary, Table
from .header import describe_test
from .notes import notes_on
from .order_test import evidence_table
from .remarks import state_bayes_factor

if TYPE_CHECKING:
    from ...studies import Ranking

# More ranks than these do not fit a table, which then shows the first three.
_MOST_RANK_COLUMNS = 9
_HALF = math.log(0.5)
# Probabilities that differ by less than this tell the same story.
_ALIKE = 0.1


def ranked_by(ranking: Ranking) -> str:
    """Name what is compared."""
    if not ranking.absolute:
        return "signed value"
    return "size" if any(each.terms for each in ranking.rows.predictors) else "absolute value"


def summarize_ranking(ranking: Ranking) -> Summary:
    """Return the evidence that each predictor is the largest, and its probable ranks."""
    header = describe_test(ranking) | {"Ranked by": ranked_by(ranking)}
    evidence = evidence_table(ranking)
    evidence.title = "This predictor is the largest"
    notes = [
        *_predictor_notes(ranking),
        *notes_on(ranking),
        f"Ranks are counted in {ranking.draws} posterior draws, so a probability there has a"
        f" Monte Carlo standard error of at most {format_error(0.5 / ranking.draws**0.5)}."
        " Rank 1 is the largest. See also rank_probabilities, pairwise and orders().",
    ]
    tables = [evidence, _rank_table(ranking)]
    if ranked_by(ranking) == "size":
        tables.append(_size_table(ranking))
    return Summary("Ranking of Predictors", header, tables, [_finding(ranking)], notes)


def _rank_table(ranking: Ranking) -> Table:
    shares = ranking.rank_probabilities.to_numpy()
    ranks = np.arange(1, len(shares) + 1)
    low, median, high = (
        (shares.cumsum(axis=1) >= level).argmax(axis=1) + 1 for level in (0.05, 0.5, 0.95)
    )
    shown = ranks if len(ranks) <= _MOST_RANK_COLUMNS else ranks[:3]
    error = share_error(shares, ranking.draws).max()
    rows = [
        [
            ranking.labels[i],
            *(format_share(shares[i, r - 1], error) for r in shown),
            str(median[i]),
            f"{low[i]} to {high[i]}",
        ]
        for i in np.argsort(shares @ ranks, kind="stable")
    ]
    headers = ["rank", *map(str, shown), "median", "90% range"]
    return Table(rows, headers, title="Posterior probability of each rank")


def _size_table(ranking: Ranking) -> Table:
    widths = {each.label: len(each.positions) for each in ranking.rows.predictors}
    sizes = ranking.sizes.sort_values(ascending=False, kind="stable")
    rows = [[str(label), f"{size:#.3g}", str(widths[label])] for label, size in sizes.items()]
    return Table(rows, ["", "size", "df"], title="Size at the estimates")


def _predictor_notes(ranking: Ranking) -> list[str]:
    notes = []
    if ranking.left_out:
        notes.append(
            f"Not ranked, because the fit cannot test them: {listed(ranking.left_out)}. Naming one"
            " in params gives the reason."
        )
    estimates = ranking.estimates
    if not (estimates.standardized or estimates.cells) and estimates.predictor_sd is None:
        notes.append("The estimates are ranked as they are, so their units must be alike.")
    if ranked_by(ranking) == "size":
        notes.append(
            "A predictor's size is the standard deviation of its part of the linear predictor. For"
            " a single column that is the absolute standardized coefficient, and an interaction"
            " counts for what its lower-order terms leave."
        )
    if ranking.rows.has_sizes:
        notes.append(
            "Noise alone makes a predictor with many degrees of freedom (df) look larger. Its"
            " complexity is larger too, so the Bayes factors and pmp allow for that; fit and the"
            " ranks do not."
        )
    return notes


def _finding(ranking: Ranking) -> str:
    fit, factor = ranking.reported["fit"], ranking.reported["bf_complement"]
    best = int(fit.log.argmax())
    name = ranking.labels[best]
    if name in ranking.uncounted:
        return f"{name} is the largest in the most draws."
    pmp = ranking.reported["pmp"]
    leader = int(pmp.log.argmax()) if np.isfinite(pmp.log).all() else best
    # The prior favours a predictor with many or imprecise coefficients, and only pmp undoes that.
    by_fit = not np.isfinite(pmp.log).all() or (
        leader == best
        and (fit.log[best] > _HALF) == (pmp.log[best] > _HALF)
        and abs(math.exp(fit.log[best]) - math.exp(pmp.log[best])) < _ALIKE
    )
    figure, first = fit if by_fit else pmp, ranking.labels[leader]
    probability = format_probability(*figure.at(leader)) + ("" if by_fit else " (pmp)")
    sentences = [
        f"{first} is probably the largest, with posterior probability {probability}."
        if figure.log[leader] > _HALF
        else f"No predictor is probably the largest. {first} comes first, with {probability}.",
        state_bayes_factor(factor.at(leader), "if it is the largest", "if it is not"),
    ]
    if leader != best:
        prior = format_probability(*ranking.reported["complexity"].at(best))
        sentences.append(
            f"{name} has the highest fit, {format_probability(*fit.at(best))}, but that is to be"
            f" set against a prior probability of {prior}."
        )
    return " ".join(sentences)
