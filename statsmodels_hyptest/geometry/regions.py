"""Sets of coefficient vectors, with coefficients known by position."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, overload

import numpy as np

from .curves import Curve, Expression
from .form import Form


@dataclass(frozen=True)
class AllOf:
    """The intersection of regions; with no parts, the whole space."""

    parts: tuple[Region, ...]


@dataclass(frozen=True)
class AnyOf:
    """The union of regions, which may overlap; with no parts, the empty set."""

    parts: tuple[Region, ...]


# A form or a curve stands for the region where it is positive.
Region: TypeAlias = Form | Curve | AllOf | AnyOf

EVERYTHING = AllOf(())
NOTHING = AnyOf(())


def joined(kind: type[AllOf | AnyOf], regions: Iterable[Region]) -> Region:
    """Return the intersection or union of `regions`, flattened; a lone part stands bare."""
    parts: list[Region] = []
    for region in regions:
        if isinstance(region, kind):
            parts += region.parts
        elif isinstance(region, Expression) or region.parts:
            parts.append(region)
        else:
            return region
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def complement(region: Region) -> Region:
    """Return everything outside `region`, up to its boundary."""
    if isinstance(region, Expression):
        return region.scaled(-1.0)
    opposite = AnyOf if isinstance(region, AllOf) else AllOf
    return opposite(tuple(complement(part) for part in region.parts))


def conjuncts(region: Region) -> list[Expression | AnyOf]:
    """Return the conditions that must all hold, with nested intersections flattened."""
    if isinstance(region, AllOf) or (isinstance(region, AnyOf) and len(region.parts) == 1):
        return [condition for part in region.parts for condition in conjuncts(part)]
    return [region]


def leaves(region: Region) -> list[Expression]:
    """Return every form and curve that `region` joins."""
    if isinstance(region, Expression):
        return [region]
    return [leaf for part in region.parts for leaf in leaves(part)]


def mapped(region: Region, change: Callable[[Expression], Region]) -> Region:
    """Return `region` with a region in place of each leaf."""
    if isinstance(region, Expression):
        return change(region)
    return joined(type(region), [mapped(part, change) for part in region.parts])


def forms(region: Region) -> list[Form]:
    """Return every form in `region`, also those inside curves."""
    if isinstance(region, Form):
        return [region]
    if isinstance(region, Curve):
        return region.forms()
    return [form for part in region.parts for form in forms(part)]


def coefficients(region: Region) -> set[int]:
    """Return the positions of the coefficients that `region` uses."""
    return set().union(*(form.coefficients() for form in forms(region)))


@overload
def renumbered(region: Form, position: Mapping[int, int]) -> Form: ...
@overload
def renumbered(region: Expression, position: Mapping[int, int]) -> Expression: ...
@overload
def renumbered(region: Region, position: Mapping[int, int]) -> Region: ...
def renumbered(region: Region, position: Mapping[int, int]) -> Region:
    """Return `region` with each coefficient at a new position, in the same order as before."""
    if isinstance(region, Form):
        linear, absolute, constant = region
        return Form(
            linear and tuple([(position[index], weight) for index, weight in linear]),
            absolute and tuple([(renumbered(inner, position), w) for inner, w in absolute]),
            constant,
        )
    if isinstance(region, Curve):
        return region.mapped(lambda form: renumbered(form, position))
    return type(region)(tuple([renumbered(part, position) for part in region.parts]))


def contains(region: Region, x: np.ndarray) -> np.ndarray:
    """Tell which points lie in `region`; `x` has the coefficients on its first axis."""
    if isinstance(region, Expression):
        return region.evaluate(x) > 0
    needs_all = isinstance(region, AllOf)
    join = np.logical_and if needs_all else np.logical_or
    inside = np.full(x.shape[1:], needs_all)
    for part in region.parts:
        join(inside, contains(part, x), out=inside)
    return inside


class Piece(NamedTuple):
    """The part of `region` on which the independent linear `equalities` are all zero.

    With equalities, `region` uses only coefficients that they leave free, so that no form in
    it is constant on their subspace.
    """

    equalities: tuple[Form, ...]
    region: Region
