"""Fits, complexities and Bayes factors: the one pipeline that every public call runs.

A test is a table of *rows*: the hypotheses, then an alternative. A row's *fit* is its posterior
probability, its *complexity* its prior probability, and their ratio its Bayes factor against the
unconstrained model (Klugkist, Laudy and Hoijtink 2005). With equalities both are densities.

    source = read_source(fit, options)                  # a fit or Estimates
    rows = rows_of(source.compile(text), options)
    estimates = source.estimates_for(rows)
    evaluation = evaluate(rows, Batch.of([estimates]), options, rng)
    columns = bayes_factors(*evaluation.masses, rows.weights)

Every array of results has shape (batch, rows). Numbers are held as natural logs, and an error is
the standard error of such a log.
"""

from ..models.batch import Batch
from .bounds import Reported
from .evaluation import Evaluation, evaluate, warn_if_inaccurate
from .factors import LogValue, bayes_factors, frame_columns, model_probabilities, plain
from .progress import progress_bar
from .results import Evidence, column
from .rows import Rows, row_weights, rows_of
from .source import Source, read_source

__all__ = [
    "Batch",
    "Evaluation",
    "Evidence",
    "LogValue",
    "Reported",
    "Rows",
    "Source",
    "bayes_factors",
    "column",
    "evaluate",
    "frame_columns",
    "model_probabilities",
    "plain",
    "progress_bar",
    "read_source",
    "row_weights",
    "rows_of",
    "warn_if_inaccurate",
]
