"""Arithmetic on forms that keeps them canonical and free of rounding noise."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

from .form import Form

# The square of a weight, times a variance, must fit in a float.
LARGEST = 1e100
# The relative error that a few roundings leave, and the decimals that a typed number may have.
_NOISE = 6e-16
_DECIMALS = 12
# The signs that `linear_pieces` turns one at a time: as many as a hypothesis has coefficients.
_MOST_FLIPS = 200


def tidy(value: float, size: float = 0.0) -> float:
    """Return the short decimal that `value` misses only by rounding, as 0.1 + 0.2 misses 0.3.

    `size` is that of the numbers which `value` was computed from, if they were larger.
    """
    size = max(size, abs(value))
    if value.is_integer() or not math.isfinite(size):
        return value + 0.0
    short = round(value, _DECIMALS - math.floor(math.log10(size)))
    return short + 0.0 if abs(short - value) <= _NOISE * size else value


def in_range(value: float) -> float:
    """Return a number that should not be zero, unless its square would leave a float's range."""
    if not 1 / LARGEST <= abs(value) <= LARGEST:
        raise OverflowError
    return value


def number(value: float) -> Form:
    """Return the constant form."""
    return Form((), (), value)


def coefficient(position: int) -> Form:
    """Return the form of one coefficient."""
    return Form(((position, 1.0),))


def is_constant(form: Form) -> bool:
    """Tell whether the form uses no coefficient."""
    return not (form.linear or form.absolute)


def has_constant(form: Form) -> bool:
    """Tell whether a constant occurs in the form, inside ``abs`` or outside."""
    return form.constant != 0 or any(has_constant(inner) for inner, _ in form.absolute)


def check_range(form: Form, scale: float = 1.0) -> None:
    """Raise `OverflowError` if fixing the signs under ``abs`` would take a weight out of range."""
    for _, weight in form.linear:
        in_range(weight * scale)
    if form.constant:
        in_range(form.constant * scale)
    for inner, weight in form.absolute:
        check_range(inner, in_range(weight * scale))


def leading_weight(form: Form) -> float:
    """Return the weight of the first term of a form that is not constant."""
    return form.linear[0][1] if form.linear else form.absolute[0][1]


def side(form: Form, sign: int) -> Form:
    """Return the larger (+1) or smaller (-1) side of a constraint, with positive weights."""
    return Form(
        tuple([(index, sign * w) for index, w in form.linear if sign * w > 0]),
        tuple([(inner, sign * w) for inner, w in form.absolute if sign * w > 0]),
        max(sign * form.constant, 0.0),
    )


def rescaled(form: Form, factor: float, divisor: float = 1.0) -> Form:
    """Return ``form * factor / divisor``."""
    if factor == 0:
        return Form()
    if abs(factor) == 1 == abs(divisor):
        return form if factor == divisor else form.scaled(-1.0)

    def scale(value: float) -> float:
        return in_range(tidy(value * factor / divisor))

    return Form(
        tuple([(index, scale(weight)) for index, weight in form.linear]),
        tuple([(inner, scale(weight)) for inner, weight in form.absolute]),
        form.constant and scale(form.constant),
    )


def total(terms: Iterable[Form]) -> Form:
    """Return the sum of forms."""
    linear: dict[int, float] = {}
    absolute: dict[Form, float] = {}
    constant = 0.0
    for form in terms:
        for index, weight in form.linear:
            linear[index] = _add(linear[index], weight) if index in linear else weight
        for inner, weight in form.absolute:
            absolute[inner] = _add(absolute[inner], weight) if inner in absolute else weight
        if form.constant:
            constant = _add(constant, form.constant) if constant else form.constant
    return Form(
        tuple(sorted([term for term in linear.items() if term[1]])) if linear else (),
        tuple(sorted([term for term in absolute.items() if term[1]])) if absolute else (),
        constant,
    )


def _add(first: float, second: float) -> float:
    result = tidy(first + second, max(abs(first), abs(second)))
    return result and in_range(result)


def evident_sign(form: Form) -> float:
    """Return 1 or -1 for a sum of absolute values and a number that all pull one way, else 0."""
    if form.linear:
        return 0.0
    weights = [form.constant, *[weight for _, weight in form.absolute]]
    return 1.0 if min(weights) >= 0 else -1.0 if max(weights) <= 0 else 0.0


def absolute_value(form: Form) -> Form:
    """Return ``abs(form)``."""
    if sign := evident_sign(form):
        return rescaled(form, sign)
    weight = leading_weight(form)
    return Form((), ((rescaled(form, 1.0, weight), abs(weight)),))


def signed(form: Form, signs: Mapping[Form, float]) -> Form:
    """Return what the form equals where some arguments of ``abs`` have the given signs."""
    if not form.absolute:
        return form
    terms = [Form(form.linear, (), form.constant)]
    for inner, weight in form.absolute:
        value, sign = signed(inner, signs), signs.get(inner)
        terms.append(
            rescaled(value, weight * sign) if sign else rescaled(absolute_value(value), weight)
        )
    return total(terms)


def linear_pieces(form: Form, most: int) -> tuple[list[Form], bool]:
    """Return what the form equals under each choice of signs, and whether those are all.

    With more than `most` choices, return a symmetric few that span the same directions.
    """
    if not form.absolute:
        return [form], True
    inners = list(dict.fromkeys(arguments(form)))
    count = len(inners)
    choices: Iterable[Sequence[float]]
    if is_all := 2**count <= most:
        choices = itertools.product((1.0, -1.0), repeat=count)
    else:
        choices = (
            [-sign if position == flip else sign for position in range(count)]
            for flip in [*range(0, count, math.ceil(count / _MOST_FLIPS)), None]
            for sign in (1.0, -1.0)
        )
    return [signed(form, dict(zip(inners, signs, strict=True))) for signs in choices], is_all


def arguments(form: Form) -> list[Form]:
    """Return the argument of every ``abs`` in the form, inner ones first."""
    return [each for inner, _ in form.absolute for each in (*arguments(inner), inner)]


def occurrences(form: Form) -> list[int]:
    """Return the form's coefficients, each as often as it occurs."""
    found = [index for index, _ in form.linear]
    for inner, _ in form.absolute:
        found += occurrences(inner)
    return found
