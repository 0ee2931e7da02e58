"""From each of many fits to what its test needs, compiling the hypotheses as seldom as possible."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...hypotheses import Hypotheses, Hypothesis, Levels, compile_hypotheses
from ...inference import Rows, Source, read_source, rows_of
from ...models import Estimates, Fit
from ...options import Options
from ...quantities.cautions import Cautions, cautions_for
from .codings import Coding, codings_of, factors_of

# Hypotheses are kept compiled for this many sets of names, so that memory stays flat.
_REMEMBERED = 64


class Question(NamedTuple):
    """What is asked of fits with the same coefficients; the cautions are those of the first."""

    rows: Rows  # as narrowed, for a wide fit
    as_ratios: tuple[Rows, ...]  # of each hypothesis that has another reading
    cautions: Cautions
    directions: list[np.ndarray]


class Member(NamedTuple):
    """One fit, at `place` among all, as its own test would see it."""

    place: int
    estimates: Estimates
    question: Question
    options: Options
    codings: tuple[Coding, ...]


def named_fits(fits: Any) -> Iterator[tuple[Hashable, Any]]:
    """Return each fit with its name: its key, the first of a pair, or else its position."""
    if isinstance(fits, Mapping | pd.Series):
        return ((_plain(name), fit) for name, fit in fits.items())
    if not isinstance(fits, Iterable) or isinstance(fits, str | bytes | pd.DataFrame):
        raise TypeError(
            f"fits must be a dict, list or generator of fitted models, not a {type(fits).__name__}."
            " For a single fit, use bayes_order_test."
        )
    return (
        (_plain(each[0]), each[1]) if type(each) is tuple and len(each) == 2 else (place, each)
        for place, each in enumerate(fits)
    )


def _plain(name: Any) -> Hashable:
    """Replace numpy's scalars, as in groupby's keys, by equal ones that print plainly."""
    if type(name) is tuple:
        return tuple(map(_plain, name))
    return name.item() if isinstance(name, np.generic) and name.dtype.kind in "biufU" else name


class Reader:
    """Reads fits for one set of hypotheses and options."""

    def __init__(self, hypotheses: Hypotheses, options: Options) -> None:
        is_spent_by_reading = isinstance(hypotheses, Iterator)
        self._hypotheses = list(hypotheses) if is_spent_by_reading else hypotheses
        self._options = options
        self._known: dict[Hashable, _Compiled] = {}
        self._last: Fit | None = None

    def member(self, place: int, fit: Any) -> Member:
        """Read a fit, raising what its own test would raise."""
        source = read_source(fit, self._options, self._last)
        self._last = source.fit
        hypotheses, question, _, codings = self._compiled(source)
        source, _ = source.narrowed(hypotheses)
        estimates, factors = (
            source.estimates_for(question.rows, question.directions),
            factors_of(source),
        )
        if factors not in codings:
            codings[factors] = codings_of(source, question.rows) if factors else ()
        return Member(place, estimates, question, source.options, codings[factors])

    def _compiled(self, source: Source) -> _Compiled:
        """Compile the hypotheses, or reuse an earlier fit's if they would come out the same."""
        names, refused = source.estimates.names, source.estimates.refused
        vocabulary = source.vocabulary
        key = names, tuple(refused), tuple(vocabulary.aliases.items()), source.estimates.scale
        known = self._known.get(key)
        if known and (known.factors is None or known.factors == vocabulary.factors()):
            return known
        factors, contribution = _Watched(vocabulary.factors), _Watched(vocabulary.contribution)
        watched = vocabulary._replace(
            factors=factors, contribution=vocabulary.contribution and contribution
        )
        hypotheses = compile_hypotheses(self._hypotheses, names, refused, watched)
        compiled = _Compiled(hypotheses, self._question(source, hypotheses), factors.answer, {})
        if contribution.answer is None:  # A size depends on the fit's own rows.
            if len(self._known) == _REMEMBERED:
                self._known.clear()
            self._known[key] = compiled
        return compiled

    def _question(self, source: Source, hypotheses: tuple[Hypothesis, ...]) -> Question:
        narrow, narrowed = source.narrowed(hypotheses + source.as_ratios(hypotheses))
        count = len(hypotheses)
        alone = self._options._replace(prior_weights=None)
        rows = rows_of(narrowed[:count], self._options)
        return Question(
            rows,
            tuple(rows_of((each,), alone) for each in narrowed[count:]),
            cautions_for(source.fit, source.estimates, hypotheses),
            narrow.directions(rows),
        )


class _Compiled(NamedTuple):
    hypotheses: tuple[Hypothesis, ...]
    question: Question
    factors: Mapping[str, Levels] | None  # if the text needed them
    codings: dict[Hashable, tuple[Coding, ...]]  # by the levels that a fit has


class _Watched:
    """A function that keeps its last answer, which shows whether it was called."""

    def __init__(self, function: Any) -> None:
        self._function, self.answer = function, None

    def __call__(self, *arguments: Any) -> Any:
        self.answer = self._function(*arguments)
        return self.answer
