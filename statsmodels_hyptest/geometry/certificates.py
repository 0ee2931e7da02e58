"""Proofs that some forms cannot all be positive.

Each ``abs(inner)`` becomes a variable that is at least ``inner`` and ``-inner``, and is tied to
one of them only when a solution exploits the slack. A linear system then has no solution exactly
when a non-negative mix of its rows cancels (Motzkin's theorem). The mix is checked column by column
against its own terms, so the proof does not depend on units, and a narrow region is never lost.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from .algebra import arguments
from .budget import Budget, OutOfWork
from .form import Form

# A sum cancels if it is within some twenty roundings of the size of its terms.
_ROUNDING = 4e-15
# A row with less than this share of a mix is the solver's noise.
_NEGLIGIBLE = 1e-12
# A mix that misses by less is worth checking; the check alone makes it a proof.
_NEAR_MISS = 1e-7
# With more forms, a pass that drops the harmless ones costs less than it saves.
_MANY = 200
# Ten times SciPy's default, which degenerate systems exceed.
_ITERATIONS_PER_ROW = 30
# Entries within this power of two of 1 need no balancing, and others settle in a few sweeps.
_BALANCED_EXPONENT = 5
_BALANCING_SWEEPS = 12
# The product of two entries below this power of two underflows.
_SMALLEST_EXPONENT = -500


def are_independent(forms: Sequence[Form], budget: Budget) -> bool:
    """Tell whether the forms are linear and can each take any value, whatever the others do."""
    if any(form.absolute for form in forms):
        return False
    columns = _columns(forms, [])
    if len(forms) > len(columns):
        return False
    budget.spend(_cost(len(forms), len(columns)))
    return bool(np.linalg.matrix_rank(_matrix(forms, columns)[:, :-1]) == len(forms))


def contradict(forms: Sequence[Form], budget: Budget) -> bool:
    """Tell whether the forms provably cannot all be positive."""
    if len(forms) > _MANY:
        forms = _without_satisfiable(forms, budget)
    inners = list(dict.fromkeys([inner for form in forms for inner in arguments(form)]))
    columns = _columns([*forms, *inners], inners)
    cost = _cost(len(forms) + 3 * len(inners), len(columns))
    budget.spend(cost)
    strict = _matrix([Form(constant=1.0), *forms], columns)
    inner_rows = _matrix(inners, columns)
    slack_rows = np.eye(len(inners), len(columns) + 1)
    relaxed = np.vstack([strict, slack_rows - inner_rows, slack_rows + inner_rows])
    # A term that only ever counts against its form gains nothing from slack.
    can_gain = np.vstack([strict, np.abs(inner_rows)]).max(axis=0)[: len(inners)] > 0

    def solve(signs: np.ndarray) -> np.ndarray | None:
        ties = (signs[:, None] * inner_rows - slack_rows)[signs != 0]
        return _solution(np.vstack([relaxed, ties]), len(strict))

    pending = [np.zeros(len(inners))]
    while pending:
        signs = pending.pop()
        point = solve(signs)
        if point is not None:
            is_open = can_gain & (signs == 0)
            if not is_open.any():
                return False
            values = inner_rows @ point
            likely = np.where(values < 0, -1.0, 1.0)
            if not signs.any() and solve(likely * is_open) is not None:
                return False
            loosest = np.where(is_open, slack_rows @ point - np.abs(values), -np.inf).argmax()
            choice = likely * (np.arange(len(inners)) == loosest)
            pending += [signs - choice, signs + choice]
            budget.spend(2 * cost)
    return True


def rows_contradict(rows: np.ndarray) -> bool:
    """Tell whether affine rows, with their constants last, provably cannot all be positive."""
    try:
        return _solution(np.vstack([np.eye(rows.shape[1])[-1], rows]), len(rows) + 1) is None
    except OutOfWork:
        return False


def _without_satisfiable(forms: Sequence[Form], budget: Budget) -> list[Form]:
    """Drop the forms that moving one coefficient far enough satisfies at no other's expense."""
    for direction in (1.0, -1.0):
        slopes = [_slopes(form, direction) for form in forms]
        budget.spend(2 * sum(map(len, slopes)))
        held = {index for each in slopes for index, slope in each.items() if slope <= 0}
        forms = [form for form, each in zip(forms, slopes, strict=True) if held.issuperset(each)]
    return list(forms)


def _slopes(form: Form, direction: float) -> dict[int, float]:
    """Return how fast the form grows as each of its coefficients goes far in `direction`."""
    slopes = {index: weight * direction for index, weight in form.linear}
    for inner, weight in form.absolute:
        for index, slope in _slopes(inner, direction).items():
            slopes[index] = slopes.get(index, 0.0) + weight * abs(slope)
    return slopes


def _cost(rows: int, columns: int) -> float:
    """Return the steps that one least-squares problem takes, as fitted to timings."""
    return 200 + 3 * rows + rows * columns * (20 + min(rows, columns)) / 700


def _columns(forms: Sequence[Form], inners: Sequence[Form]) -> dict[int | Form, int]:
    used = sorted({index for form in forms for index, _ in form.linear})
    keys: list[int | Form] = [*inners, *used]
    return {key: column for column, key in enumerate(keys)}


def _matrix(forms: Sequence[Form], columns: dict[int | Form, int]) -> np.ndarray:
    """Return a row for each form, with the constant last."""
    matrix = np.zeros((len(forms), len(columns) + 1))
    for row, form in enumerate(forms):
        for key, weight in form.linear + form.absolute:
            matrix[row, columns[key]] = weight
        matrix[row, -1] = form.constant
    return matrix


def _solution(rows: np.ndarray, strict: int) -> np.ndarray | None:
    """Return None if no x makes the first `strict` rows positive and the rest non-negative.

    Otherwise return a point that does so as nearly as rounding allows.
    """
    rows, units = _balanced(rows)
    system = np.vstack([rows.T, np.arange(len(rows)) < strict])
    target = np.zeros(len(system))
    target[-1] = 1.0
    try:
        mix, distance = nnls(system, target, maxiter=_ITERATIONS_PER_ROW * len(rows))
    except (RuntimeError, np.linalg.LinAlgError):  # No convergence, so no proof.
        return np.zeros(len(units))
    if distance < _NEAR_MISS and _cancels(system, target, mix):
        return None
    return mix @ rows * units


def _balanced(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Even out the entries by powers of two; return the rows and each column's scale."""
    present = rows != 0
    logs = np.frexp(rows)[1]
    column_shift = np.zeros(rows.shape[1], dtype=int)
    if np.abs(logs).max() <= _BALANCED_EXPONENT:
        return rows, np.ones(rows.shape[1])
    in_row, in_column = np.maximum(present.sum(axis=1), 1), np.maximum(present.sum(axis=0), 1)
    row_logs, column_logs = logs.sum(axis=1), logs.sum(axis=0)
    for _ in range(_BALANCING_SWEEPS):
        row_shift = (row_logs + present @ column_shift) // in_row
        column_shift = -((column_logs - row_shift @ present) // in_column)
    shifts = column_shift - row_shift[:, None]
    shifts -= np.where(present, logs + shifts, 4 * _SMALLEST_EXPONENT).max(axis=1, keepdims=True)
    if (logs + shifts)[present].min() < _SMALLEST_EXPONENT:
        raise OutOfWork  # An entry would underflow, and a proof without it would be false.
    return np.ldexp(rows, shifts), np.ldexp(1.0, column_shift - column_shift.max())


def _cancels(system: np.ndarray, target: np.ndarray, mix: np.ndarray) -> bool:
    """Refine a mix of the system's columns, and tell whether it cancels up to rounding."""
    used = mix > _NEGLIGIBLE * mix.max()
    used[0] = True  # The row "1 > 0" absorbs any constant, however small.
    system, mix = system[:, used], mix[used]
    mix = np.maximum(mix + np.linalg.lstsq(system, target - system @ mix, rcond=None)[0], 0.0)
    sums, sizes = system[:, 1:] @ mix[1:], np.abs(system[:, 1:]) @ mix[1:]
    # The last two rows are the constants, which may sum to less than zero, and the strict share.
    cancels = (np.abs(sums[:-2]) <= _ROUNDING * sizes[:-2]).all()
    return bool(cancels and sums[-2] <= _ROUNDING * sizes[-2] and sums[-1] > 0)
