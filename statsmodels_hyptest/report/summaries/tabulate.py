"""The summary of many fits: a few side by side, or else how the evidence is spread."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...errors import listed, listing
from ...inference import Reported
from ...models import Estimates
from ...options import Options
from ...priors.scale import Scale
from ..digits import format_log, format_probability, format_setting
from ..summary import Summary, Table
from .header import describe_setup
from .notes import bound_note
from .remarks import EXCLUDED, favours, ratio_advice

if TYPE_CHECKING:
    from ...studies import Tabulation

# More fits than these are not set side by side, and more coefficients are not shown there.
_MOST_COLUMNS = 10
_MOST_COEFFICIENTS = 12
# How many different texts, names or notes are listed where the fits disagree.
_MOST_ALIKE = 3
_MOST_NOTES = 6
_NO_SCALE = "no link"
# The usual grades of evidence (Jeffreys 1961), from strongest against to strongest for.
_EDGES = np.log([1 / 10, 1 / 3, 3, 10])
_GRADES = ("below 1/10", "1/10 to 1/3", "1/3 to 3", "3 to 10", "above 10")


def describe_batch(estimates: Estimates, options: Options, scale: Scale) -> dict[str, str]:
    """Return the header that a batch of fits shares."""
    given = options.prior_center
    centre = "by each fit's boundaries" if given is None else "as given in prior_center"
    return describe_setup(estimates, options, scale, centre)


def texts_of(table: Tabulation) -> list[str]:
    """Return each row's text, or its first few where it reads differently from fit to fit."""
    return [
        _distinct(batch.texts[row] for batch in table.batches if row < len(batch.texts))
        for row in range(len(table.labels))
    ]


def name_text(name: Hashable) -> str:
    """Spell a fit's name, which may be a key of several columns from groupby."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def summarize_tabulation(table: Tabulation) -> Summary:
    """Return the evidence of each fit, or for many fits its spread."""
    is_few = len(table.names) <= _MOST_COLUMNS
    tables, findings = [], []
    if table.batches:
        tables = [Table(zip(table.labels, texts_of(table), strict=True))]
        tables.append(_side_by_side(table) if is_few else _spread(table))
        findings = [_finding(table, row) for row in range(table.hypothesis_count)]
    return Summary("Evidence by Fit", _header(table, is_few), tables, findings, _notes(table))


def _distinct(texts: Iterable[str]) -> str:
    found = list(dict.fromkeys(texts))
    if len(found) > _MOST_ALIKE:
        found[_MOST_ALIKE:] = [f"and {len(found) - _MOST_ALIKE:,} more"]
    return " | ".join(found)


def _header(table: Tabulation, is_few: bool) -> dict[str, str]:
    values = defaultdict(list)
    for batch in table.batches:
        for key, value in batch.header.items():
            values[key].append(value)
    if 0 < len(values.get("Scale", ())) < len(table.batches):
        values["Scale"].append(_NO_SCALE)
    if "Dep. Variable" in values:
        values["Dep. Variable"] = list(filter(None, table.responses))
    if is_few:  # The table has a row for it.
        values.pop("No. Observations", None)
    count, refused = len(table.names), len(table.refused)
    fits = f"{count:,}, of which {refused:,} could not be tested" if refused else f"{count:,}"
    return {"Fits": fits} | {key: _distinct(each) for key, each in values.items()}


def _side_by_side(table: Tabulation) -> Table:
    """Return a column for each fit, with its coefficients, its evidence and its sample size."""
    rows = _coefficient_rows(table)
    for row, label in enumerate(table.labels[: table.hypothesis_count]):
        rows.append([f"bf_complement {label}", *map(format_log, *_of(table, "bf_complement", row))])
    if len(table.labels) > 1:
        for row, label in enumerate(table.labels):
            rows.append([f"pmp {label}", *map(format_probability, *_of(table, "pmp", row))])
    return Table(rows + _fact_rows(table), ["", *map(name_text, table.names)])


def _fact_rows(table: Tabulation) -> list[list[str]]:
    """Return the sample sizes, and those lines of the header in which the fits differ."""
    facts: defaultdict[str, list[str]] = defaultdict(lambda: [""] * len(table.names))
    for batch in table.batches:
        for place in batch.places:
            response = table.responses[place] or ""
            said = {"Scale": _NO_SCALE, **batch.header, "Dep. Variable": response}
            for key in ("Model", "Dep. Variable", "Scale", "Covariance Type"):
                facts[key][place] = said.get(key, "")
            if batch.nobs is not None:
                facts[f"No. {batch.unit.capitalize()}"][place] = format_setting(batch.nobs)
    return [
        [key, *cells]
        for key, cells in facts.items()
        if key.startswith("No. ") or len(set(cells) - {""}) > 1
    ]


def _coefficient_rows(table: Tabulation) -> list[list[str]]:
    """Return each coefficient that the hypotheses use, with its standard error beneath."""
    cells: dict[str, np.ndarray] = defaultdict(lambda: np.full((2, len(table.names)), "", object))
    for batch in sorted(table.batches, key=lambda batch: batch.places[0]):
        for name, params, errors in zip(batch.names, batch.params.T, batch.errors.T, strict=True):
            cells[name][:, batch.places] = np.transpose(list(map(_with_error, params, errors)))
    if len(cells) > _MOST_COEFFICIENTS:
        return []
    return [row for name, (top, below) in cells.items() for row in ([name, *top], ["", *below])]


def _with_error(value: float, error: float) -> tuple[str, str]:
    """Print an estimate and its standard error, to the second digit of the latter."""
    decimals = 1 - math.floor(math.log10(error)) if error > 0 else math.inf
    style = f".{max(decimals, 0)}f" if decimals < 7 and abs(value) + error < 1e7 else ".3g"
    return format(value, f"z{style}"), f"({error:{style}})"


def _spread(table: Tabulation) -> Table:
    logs = table.figures["bf_complement"].log[:, : table.hypothesis_count]
    rows = []
    for label, own in zip(table.labels, logs.T, strict=False):
        grades = np.digitize(own[~np.isnan(own)], _EDGES)
        counts = np.bincount(grades, minlength=len(_GRADES))
        rows.append([label, *(f"{count:,}" for count in counts)])
    return Table(rows, ["", *_GRADES], "Number of fits by bf_complement")


def _of(table: Tabulation, column: str, row: int) -> Reported:
    return table.reported[column].at(slice(None), row)


def _finding(table: Tabulation, row: int) -> str:
    label, sentences = table.labels[row], [_extent(table, row), _ruled_out(table, row)]
    others = [
        each for batch in table.batches for each in batch.as_ratios if each.labels[0] == label
    ]
    if others:
        first, as_ratios = others[0], replace(table, batches=tuple(others))
        sentences.append(ratio_advice(first.names, first.header["Scale"], first.texts[0]))
        sentences += [_extent(as_ratios, 0), _ruled_out(as_ratios, 0)]
    return f"{label}: {' '.join(filter(None, sentences))}"


def _ruled_out(table: Tabulation, row: int) -> str:
    is_favoured = favours(_of(table, "bf_complement", row))
    places = np.flatnonzero(is_favoured & (_of(table, "fit", row).log < EXCLUDED))
    if not len(places) or table.batches[0].has_equalities[row]:
        return ""
    return (
        f"It is above 1 in fit{'s' * (len(places) > 1)}"
        f" {listed([table.names[at] for at in places], _MOST_ALIKE)}, where the data all but rule"
        " the hypothesis out, or are too few to bear it out: its posterior probability is below"
        f" {math.exp(EXCLUDED):g}, and the prior made it less probable still."
    )


def _extent(table: Tabulation, row: int) -> str:
    factors = _of(table, "bf_complement", row)
    logs = factors.log
    known = np.flatnonzero(~np.isnan(logs))
    if not len(known):
        return "No fit gives a Bayes factor."
    low, high = (
        f"{format_log(*factors.at(at))} in fit {listed([table.names[at]])}"
        for at in known[[logs[known].argmin(), logs[known].argmax()]]
    )
    extent = f"ranges from {low} to {high}" if low != high else f"is {low}"
    return f"The Bayes factor against its complement {extent}."


def _notes(table: Tabulation) -> list[str]:
    refused = table.refused
    notes = [
        f"Not tested: {listed(refused.index[refused == reason], _MOST_ALIKE)}. {reason}"
        for reason, _ in Counter(refused).most_common(_MOST_ALIKE)
    ]
    if refused.nunique() > _MOST_ALIKE:
        notes.append("Other fits were not tested for other reasons. See refused.")
    if not table.batches:
        return notes
    read = dict.fromkeys(note for batch in table.batches for note in batch.notes)
    notes += [*list(read)[:_MOST_NOTES], *filter(None, [bound_note(table.reported.values())])]
    if scaled := {label: None for batch in table.batches for label in batch.depends_on_scale}:
        notes.append(
            f"The Bayes factors of {listing(list(scaled))} depend on the prior's scale, and so does"
            " pmp. Each fit has its own prior; fraction varies them all."
        )
    weights = table.batches[0].weights
    shares = "equal prior weights" if min(weights) == max(weights) else "the given prior weights"
    columns = (
        "bf_complement: Bayes factor against the hypothesis being false, or for an equality"
        " against no constraints."
    )
    if len(table.names) <= _MOST_COLUMNS:
        columns += (
            f" pmp: posterior probability among the rows, from {shares}. Standard errors are in"
            " parentheses."
        )
    else:
        notes.append(
            "Each fit is tested on its own, so that among many some favour a hypothesis by chance."
            " prior_weights lets pmp allow for a hypothesis that is seldom true."
        )
    return [*notes, f"{columns} summary_frame() has every number."]
