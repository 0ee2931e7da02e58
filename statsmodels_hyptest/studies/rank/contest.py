"""Hypotheses on the order of predictors, and their integrals in batches."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from tqdm import tqdm

from ...geometry import curves
from ...geometry.algebra import coefficient
from ...hypotheses import Hypothesis
from ...hypotheses.build import Quantity, compared, conjunction, quantities
from ...inference import Batch, Rows, evaluate, rows_of
from ...models import Estimates
from ...options import Options
from ...priors.prior import posterior_of
from ...probability import NUMBERS_AT_ONCE, Mass, integrate
from .predictors import Predictor

# Makes a hypothesis of a label and some quantities, the largest first.
Statement: TypeAlias = Callable[[str, Sequence[Quantity]], Hypothesis]
_NO_ALTERNATIVE = Options(alternative=None)


def chain(label: str, ranked: Sequence[Quantity]) -> Hypothesis:
    """Return the hypothesis that the quantities fall in this order."""
    constraints = [compared(above, ">", below) for above, below in itertools.pairwise(ranked)]
    return conjunction(label, " > ".join(text for _, text in ranked), constraints)


def largest(label: str, ranked: Sequence[Quantity]) -> Hypothesis:
    """Return the hypothesis that the first quantity exceeds the others."""
    constraints = [compared(ranked[0], ">", other) for other in ranked[1:]]
    return conjunction(label, _largest_text(ranked), constraints)


def each_first(among: Sequence[int]) -> list[list[int]]:
    """Return, for each of some predictors, the order in which it comes before the others."""
    return [[first, *among[:place], *among[place + 1 :]] for place, first in enumerate(among)]


def _largest_text(ranked: Sequence[Quantity]) -> str:
    first, *others = (text for _, text in ranked)
    return f"{first} > {others[0]}" if len(others) == 1 else f"{first} > ({', '.join(others)})"


@dataclass(frozen=True, eq=False)
class Contest:
    """The `Rows` of a ranking, one a predictor, for "this one is the largest".

    With k predictors they hold k (k - 1) constraints, so they are spelled out only on request.
    """

    predictors: tuple[Predictor, ...]
    absolute: bool
    weights: tuple[float, ...]

    def __getattr__(self, name: str) -> Any:
        if name not in Rows._fields:
            raise AttributeError(name)
        return getattr(self._spelled_out, name)

    @classmethod
    def of_blocks(cls, blocks: Iterable[Iterable[int]], absolute: bool) -> Contest:
        """Return a contest of nameless predictors, each at a block of positions."""
        return cls(tuple(Predictor("x", tuple(block)) for block in blocks), absolute, ())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The predictors' labels."""
        return tuple(each.label for each in self.predictors)

    @cached_property
    def quantities(self) -> list[Quantity]:
        """What is compared of each predictor."""
        found = []
        texts = [text for _, text in quantities(self.labels, self.absolute)]
        for (_, positions, terms), text in zip(self.predictors, texts, strict=True):
            axes = [coefficient(position) for position in positions]
            if self.absolute:
                found.append((curves.norm(axes), f"size({', '.join(terms)})" if terms else text))
            else:
                found.append((axes[0], text))
        return found

    @property
    def texts(self) -> tuple[str, ...]:
        """The text of each row."""
        return tuple(_largest_text(self.in_order(order)) for order in self.each_first())

    @property
    def has_sizes(self) -> bool:
        """Whether any predictor has several coordinates, which makes the regions curved."""
        return any(len(each.positions) > 1 for each in self.predictors)

    def in_order(self, order: Sequence[int]) -> list[Quantity]:
        """Return the quantities of some predictors."""
        return [self.quantities[each] for each in order]

    def each_first(self) -> list[list[int]]:
        """Return an order for each row: its predictor, then the others."""
        return each_first(range(len(self.predictors)))

    def stated(self, state: Statement) -> Rows:
        """Return the one row that `state` makes of the predictors as they come."""
        return rows_of((state(self.labels[0], self.quantities),), _NO_ALTERNATIVE)

    def batches(
        self, state: Statement, orders: Any, estimates: Estimates
    ) -> Iterator[tuple[list[int], Rows, Batch]]:
        """Group the orders that make the same region once their coefficients are rearranged.

        Yields each group's places in `orders`, its one row, and the rearranged estimates.
        """
        widths = [len(each.positions) for each in self.predictors]
        alike = defaultdict(list)
        for number, order in enumerate(orders):
            alike[tuple([widths[each] for each in order])].append(number)
        for shape, numbers in alike.items():
            ends = itertools.pairwise([0, *itertools.accumulate(shape)])
            rows = Contest.of_blocks(itertools.starmap(range, ends), self.absolute).stated(state)
            at_once = max(NUMBERS_AT_ONCE // sum(shape) ** 2, 1)
            for start in range(0, len(numbers), at_once):
                part = numbers[start : start + at_once]
                at = [[i for p in orders[n] for i in self.predictors[p].positions] for n in part]
                yield part, rows, Batch.selections(estimates, np.array(at))

    def evaluate(
        self,
        state: Statement,
        orders: Any,
        estimates: Estimates,
        options: Options,
        rng: np.random.Generator,
        progress: tqdm,
        **known: np.ndarray,
    ) -> np.ndarray:
        """Return the fields of the fit and the complexity of each order, shape (2, fields, orders).

        Either can be `known` already, as ``fit`` or ``complexity``.
        """
        masses = np.empty((2, len(Mass._fields), len(orders), 1))
        for part, rows, batch in self.batches(state, orders, estimates):
            given = {name: Mass(*fields[:, part, None]) for name, fields in known.items()}
            masses[:, :, part] = evaluate(rows, batch, options, rng, progress, **given).masses
        return masses[..., 0]

    def probabilities(
        self,
        orders: Any,
        estimates: Estimates,
        options: Options,
        rng: np.random.Generator,
        **how: Any,
    ) -> Mass:
        """Return the posterior mass of each order, of all or some predictors."""
        mass = np.empty((len(Mass._fields), len(orders)))
        for part, rows, batch in self.batches(chain, orders, estimates):
            region, posterior = rows.posterior_pieces[0][0].region, posterior_of(batch, options)
            mass[:, part] = integrate(region, posterior, rtol=options.rtol, rng=rng, **how)
        return Mass(*mass)

    @cached_property
    def _spelled_out(self) -> Rows:
        pairs = zip(self.labels, self.each_first(), strict=True)
        hypotheses = tuple(largest(label, self.in_order(order)) for label, order in pairs)
        return rows_of(hypotheses, _NO_ALTERNATIVE)
