"""Estimates as a table, and where they come from."""

from __future__ import annotations

import math

import numpy as np

from ...errors import listing
from ...models import Estimates
from ..digits import MISSING, format_setting
from ..summary import Summary, Table

_MOST_ROWS = 60
_DIGITS = 3  # of the standard error; an estimate and its limits get as many decimals


def summarize_estimates(estimates: Estimates, alpha: float) -> Summary:
    """Return the summary of estimates."""
    notes = []
    if estimates.summary_frame().isna().any(axis=None):
        notes.append(
            f"{MISSING}: the fit does not determine it, as with an empty cell. A test that uses it "
            "says why."
        )
    if len(estimates.names) > _MOST_ROWS:
        notes.append("summary_frame() has all the rows.")
    table = estimates_table(estimates, _MOST_ROWS, alpha)
    counted = "" if estimates.unit == "observations" else f" {estimates.unit}"
    dfs = [f"t({format_setting(df)})" if df < math.inf else "normal" for df in set(estimates.dfs)]
    header = {
        **describe_source(estimates),
        "No. Observations": _sizes(estimates) + counted,
        "Intervals": listing(sorted(dfs)),
    }
    return Summary("Estimates", header, [table], notes=notes)


def _sizes(estimates: Estimates) -> str:
    several = estimates.derivation and estimates.derivation.labels
    sizes = [each.nobs for each in estimates.strata] if several else [estimates.nobs]
    return listing([format_setting(n) if n else "not given" for n in dict.fromkeys(sizes)])


def describe_source(estimates: Estimates) -> dict[str, str]:
    """Return the lines of a header that say what the estimates are."""
    header = {
        "Model": estimates.model,
        "Dep. Variable": estimates.response,
        "Scale": estimates.scale or _scales(estimates),
        "Covariance Type": estimates.cov_type,
        "Quantities": _quantities(estimates),
        "Coefficients": estimates.scaling,
    }
    return {key: str(value) for key, value in header.items() if value is not None}


def _scales(estimates: Estimates) -> str | None:
    scales = estimates.derivation.scales if estimates.derivation else ()
    return ", ".join(f"{scale} for {end}" for end, scale in scales) or None


def estimates_table(estimates: Estimates, most: int | None = None, alpha: float = 0.05) -> Table:
    """Return each estimate with its standard error and interval, in at most `most` rows."""
    count = len(estimates.names)
    shown = count if most is None or count <= most else most - 1
    frame = estimates.select(range(shown)).summary_frame(alpha)
    # Means or slopes share a unit, so they share their decimals.
    common = frame["std err"].min() if estimates.cells else None
    rows = [[name, *_rounded(row, common or row[1])] for name, *row in frame.itertuples()]
    if shown < count:
        rows.append([f"{count - shown:,} more", *[""] * 4])
    return Table(rows, ["", "coef", "std err", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"])


def _rounded(row: list[float], error: float) -> list[str]:
    """Print an estimate, its standard error and its limits, to the digits that `error` sets."""
    if np.isnan(row).any():
        return [MISSING] * len(row)
    largest = np.abs(row).max() or 1.0
    # The power of ten of the last digit. A tiny error adds no more digits than a row can hold.
    last = math.floor(math.log10(max(error, 1e-6 * largest))) - _DIGITS + 1
    if last >= -7 and largest < 1e9:
        return [f"{value:z.{max(-last, 0)}f}" for value in row]
    digits = math.floor(math.log10(largest)) - last
    return [f"{value:z.{_DIGITS - 1 if at == 1 else digits}e}" for at, value in enumerate(row)]


def _quantities(estimates: Estimates) -> str | None:
    """Say what derived estimates are, and at which values of the other variables."""
    derivation = estimates.derivation
    if derivation is None:
        return None
    parts = [quantity_name(estimates)]
    if derivation.labels:
        samples = "independent samples" if derivation.independent else "shared rows"
        parts.append(f"from {listing(derivation.labels)}, fitted to {samples}")
    if derivation.overruled:
        parts.append(f"with robust standard errors for {listing(derivation.overruled)}")
    if derivation.centred:
        parts.append("less their average")
    if derivation.averaged:
        parts.append(f"averaged over {listing(derivation.averaged)}")
    if derivation.held:
        parts.append(f"at {listing([f'{name} = {value}' for name, value in derivation.held])}")
    for name, low, high in derivation.beyond:
        parts.append(f"extrapolated: {name} runs from {low:.4g} to {high:.4g} in the data")
    return ", ".join(parts)


def quantity_name(estimates: Estimates) -> str:
    """Name the kind of the estimates, in the plural."""
    derivation = estimates.derivation
    if derivation is None:
        return "estimates"
    return f"{derivation.kind} of {derivation.of}" if derivation.of else derivation.kind
