"""The summary of a test: what was done, the numbers, and what they say."""

from __future__ import annotations

import math

from ..inference.results import Evidence
from .digits import format_error, format_log, format_probability, format_setting
from .remarks import DENSITY_MARK, findings_of, notes_on
from .summary import Summary, Table

_COLUMNS = ("fit", "complexity", "bf_unconstrained", "bf_complement", "pmp", "error")


def summarize_test(evidence: Evidence) -> Summary:
    """Return the summary of a test."""
    tables = [Table(zip(evidence.labels, evidence.texts, strict=True)), evidence_table(evidence)]
    return Summary(
        "Bayesian Order Test Results",
        describe_setup(evidence),
        tables,
        findings_of(evidence),
        notes_on(evidence),
    )


def describe_setup(evidence: Evidence) -> list[tuple[str, str]]:
    """Return a summary's header: the model, the sample size, the posterior and the prior."""
    estimates, draws = evidence.estimates, evidence.options.draws
    header = [
        ("Model", estimates.model),
        ("Dep. Variable", estimates.response),
        ("Covariance Type", estimates.cov_type),
        ("Coefficients", estimates.scaling),
        ("No. Observations", _sample_size(evidence)),
        ("Posterior", _family(evidence.posterior.df)),
        ("Prior", _prior(evidence)),
        ("Prior Centre", _centre(evidence)),
        ("Method", f"plain count of {draws} draws" if draws else None),
    ]
    return [(key, str(value)) for key, value in header if value is not None]


def evidence_table(evidence: Evidence) -> Table:
    """Return the numbers of a test, one row a label."""
    figures, uncounted = evidence.figures, evidence.uncounted
    densities = {h.label for h in evidence.hypotheses if h.has_equalities}

    def figure(column: str, row: int) -> tuple[float, float]:
        return figures[column].log[row], figures[column].error[row]

    def mass(column: str, row: int, label: str) -> str:
        if column in uncounted.get(label, ()):
            return "no draws"
        if f"{column}_complement" in uncounted.get(label, ()):
            return "all draws"
        if label in densities:
            return format_log(*figure(column, row))
        covers_everything = figure("fit_complement", row) == (-math.inf, 0)
        return "1" if covers_everything else format_probability(*figure(column, row))

    rows = [
        [
            label + DENSITY_MARK * (label in densities),
            mass("fit", row, label),
            mass("complexity", row, label),
            format_log(*figure("bf_unconstrained", row)),
            format_log(*figure("bf_complement", row)),
            format_pmp(evidence, row),
            format_error(figures["bf_unconstrained"].error[row]),
        ]
        for row, label in enumerate(evidence.labels)
    ]
    return Table(rows, ["", *_COLUMNS])


def format_pmp(evidence: Evidence, row: int) -> str:
    """Print a model probability, which is exactly 1 only for a row that has no rival."""
    log, error = (values[row] for values in evidence.figures["pmp"])
    if log == 0 and sum(weight > 0 for weight in evidence.prior_probabilities) == 1:
        return "1"
    return format_probability(log, error)


def _sample_size(evidence: Evidence) -> str:
    fitted, used = evidence.estimates.nobs, evidence.prior.nobs
    if used is None:
        return "not given, and not needed" if fitted is None else format_setting(fitted)
    if fitted is None or math.isclose(fitted, used):
        return format_setting(used)
    return f"{format_setting(fitted)} (the prior uses n = {format_setting(used)})"


def _family(df: float | None) -> str:
    if df is None:
        return "normal"
    return f"t with {format_setting(df)} degree{'s' * (df != 1)} of freedom"


def _prior(evidence: Evidence) -> str:
    options = evidence.options
    parts = [options.prior, _family(evidence.prior.distribution.df)]
    if options.prior == "diffuse":
        parts.append("infinitely wide")
    if options.fraction != 1:
        parts.append(f"fraction {format_setting(options.fraction)}")
    if evidence.estimates.groups is not None:
        parts.append(f"equal shares from {len(evidence.estimates.groups.sizes)} groups")
    return ", ".join(parts)


def _centre(evidence: Evidence) -> str:
    if evidence.options.prior == "fractional":
        return "the estimates"
    centre = evidence.prior.distribution.loc[0]
    if not centre.any():
        return "0"
    used = sorted({i for hypothesis in evidence.hypotheses for i in hypothesis.coefficients()})
    values = {evidence.estimates.names[i]: format_setting(centre[i]) for i in used}
    if len(used) > 1 and len(set(values.values())) == 1:
        return format_setting(centre[used[0]])
    moved = [f"{name} = {value}" for name, value in values.items() if value != "0"]
    return ", ".join([*moved, *["0 for the others"] * (len(moved) < len(used))]) if moved else "0"
