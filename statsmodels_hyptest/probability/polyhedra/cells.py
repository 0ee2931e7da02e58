"""An intersection of constraints as disjoint polyhedra, one for each pattern of choices.

Two kinds of choice make every constraint linear: the sign under an ``abs``, and which member of a
group is its smallest. The second turns "each of these above each of those" into independent rows.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ...geometry import AllOf, Budget, Form, is_empty, side, signed
from ..frame import nested_forms

# Microseconds that the proof for one sign of one pattern may take; few need a tenth of it.
SIGN_PROOF = 20_000
# Proofs that involve abs are slow, and pay only with more terms than this, whose cells are many.
FEW_TERMS = 8
BOTH_SIGNS = np.array([[1.0, 1.0], [1.0, -1.0]])


def signs_of(choices: np.ndarray) -> np.ndarray:
    """Return the signs that a pattern's choices stand for: 1 for 0, and -1 for 1."""
    return 1.0 - 2.0 * choices


def _with_known_signs(constraints: list[Form], budget: Budget) -> list[Form]:
    """Replace ``abs(a)`` by ``a`` where the constraints imply ``a > 0``, and so on."""
    terms = dict.fromkeys(inner for form in constraints for inner, _ in form.absolute)
    # Constraints on sizes alone say nothing of signs.
    bound = {index for form in constraints for index, _ in form.linear} if terms else set()
    if not bound:
        return constraints
    facts = [
        form
        for form in constraints
        if not form.absolute or (len(terms) > FEW_TERMS and form.coefficients() <= bound)
    ]
    signs = {}
    for term in terms:
        for sign in (1.0, -1.0) if not term.absolute and term.coefficients() <= bound else ():
            if is_empty(AllOf((*facts, term.scaled(-sign))), budget):
                signs[term] = sign
    known = [signed(form, signs) for form in constraints]
    for term, sign in signs.items():
        if not is_empty(AllOf((*[f for f in known if not f.absolute], term.scaled(-sign))), budget):
            known.append(term.scaled(sign))
    return known


def _mirrored_terms(constraints: Sequence[Form]) -> set[Form]:
    """Return the ``abs`` terms that need no sign, as ``a > abs(b)`` is ``a > b & a > -b``."""
    needs_sign: set[Form] = set()
    for form in constraints:
        smaller = [inner for inner, weight in form.absolute if weight < 0 and not inner.absolute]
        # Mirroring a second term in one constraint would double its rows again.
        needs_sign.update(inner for inner, _ in form.absolute if inner not in smaller[-1:])
    terms = [inner for form in constraints for inner, _ in form.absolute]
    needs_sign.update(nested_forms(deeper for inner in terms for deeper, _ in inner.absolute))
    return set(terms) - needs_sign


def _unbounded_terms(constraints: Sequence[Form], terms: list[Form]) -> list[Form]:
    """Return signed terms that need a row to stay positive; the constraints hold up the rest."""
    supports = defaultdict(list)
    for form in constraints:
        larger = [inner for inner, weight in form.absolute if weight > 0]
        if len(larger) == 1 and not form.linear and form.constant <= 0:
            supports[larger[0]].append({inner for inner, weight in form.absolute if weight < 0})
    unbounded = [term for term in terms if term not in supports]
    doubtful = [term for term in terms if term in supports]
    unproven = set(doubtful)
    while doubtful:
        for term in doubtful:
            if any(unproven.isdisjoint(below) for below in supports[term]):
                unproven.remove(term)
        if len(unproven) == len(doubtful):  # They only hold each other up.
            unbounded.append(doubtful[0])
            unproven.remove(doubtful[0])
        doubtful = [term for term in doubtful if term in unproven]
    return unbounded


def _groups(constraints: Sequence[Form]) -> tuple[list[Form], list[tuple[list[Form], list[Form]]]]:
    """Separate single constraints from (upper, lower) groups that compare each with each."""
    if len(constraints) < 4:
        return list(constraints), []
    above: dict[Form, dict[Form, Form]] = defaultdict(dict)
    for form in constraints:
        above[side(form, -1)][side(form, 1)] = form
    alike = defaultdict(list)
    for lower, uppers in above.items():
        alike[frozenset(uppers)].append(lower)
    singles, groups = [], []
    for lowers in alike.values():
        if len(lowers) > 1 and len(above[lowers[0]]) > 1:
            groups.append((list(above[lowers[0]]), lowers))
        else:
            singles += [form for lower in lowers for form in above[lower].values()]
    return singles, groups


class Cells:
    """The polyhedra that make up the region where all `constraints` on k coefficients hold.

    A pattern lists a choice for each signed term (0 for positive, 1 for negative) and then for
    each group (the position of its smallest member). `budget` bounds the proofs of implied signs.

    Attributes
    ----------
    options : list of int
        How many values each entry of a pattern can take.
    signed : list of Form
        The forms whose signs are chosen, inner ones first.
    leading : int
        The number of leading rows that bound many terms on both sides. Sampling these first lets
        both rows of each such term truncate the same variable.
    sizes_only : bool
        Whether every constraint is on the sizes of linear terms, and none on their signs.
    is_even : bool
        Whether negating all coefficients maps each cell to another.
    """

    def __init__(self, constraints: Sequence[Form], k: int, budget: Budget) -> None:
        self._k = k
        constraints = _with_known_signs(list(dict.fromkeys(constraints)), budget)
        self._constraints = constraints
        every = nested_forms(constraints)
        mirrored = _mirrored_terms(constraints) if len(every) > len(constraints) else set()
        terms = list(dict.fromkeys(reversed(every[len(constraints) :])))
        self.signed = sorted((t for t in terms if t not in mirrored), key=_depth)
        plain = [term for term in self.signed if not term.absolute]
        self._nested = range(len(plain), len(self.signed))
        self.sizes_only = not (any(f.linear for f in constraints) or any(t.absolute for t in terms))
        self.is_even = bool(plain) and self.sizes_only and not any(t.constant for t in terms)
        singles, groups = _groups(constraints)
        self.options = [2] * len(self.signed) + [len(upper) for upper, _ in groups]

        # Columns: the coefficients, the constant, each signed term, each group's minimum.
        self._columns = {term: k + 1 + place for place, term in enumerate(self.signed)}
        self._width = k + 1 + len(self.options)
        unit = np.eye(self._width)
        self._inners = np.reshape([self._lifted(t)[0] for t in self.signed], (-1, self._width))
        self._members = [np.array([self._lifted(u)[0] for u in upper]) for upper, _ in groups]
        lifted = [self._lifted(form) for form in singles]
        lifted += [(unit[self._columns[t]], None) for t in _unbounded_terms(constraints, plain)]
        minima = list(zip(unit[k + 1 + len(self.signed) :], groups, strict=True))
        for minimum, (_, lower) in minima:
            sides = [self._lifted(form.scaled(-1.0)) for form in lower]
            lifted += [(minimum + row, mirror) for row, mirror in sides]

        shared = Counter(row.tobytes() for row, mirror in lifted if mirror is not None)
        leading = [np.frombuffer(row) for row, uses in shared.items() if uses > 1]
        leading = [row for row in leading if row[:k].any() or row[k + 1 :].any()]
        # The gap between the minima of two layers bounds each member of the lower on both sides.
        for (above, (_, lower)), (below, (upper, _)) in itertools.permutations(minima, 2):
            if upper[0] in lower and set(upper) <= set(lower):
                leading.append(above - below)
        rows = list(leading)
        for row, mirror in lifted:
            rows += [row] if mirror is None else list(_product(BOTH_SIGNS, np.array([row, mirror])))
        self.leading = len(leading)
        self._mirrored = [term for term in terms if term in mirrored]
        self._rows = np.array(rows).reshape(-1, self._width)
        self.row_count = len(rows) + len(self._nested) + sum(len(upper) - 1 for upper, _ in groups)

    def _lifted(self, form: Form) -> tuple[np.ndarray, np.ndarray | None]:
        """Return `form` as a row over the columns, and apart from it any mirrored term."""
        row, mirror = np.zeros(self._width), None
        row[self._k] = form.constant
        for index, weight in form.linear:
            row[index] = weight
        for inner, weight in form.absolute:
            if inner in self._columns:
                row[self._columns[inner]] = weight
            else:
                mirror = weight * self._lifted(inner)[0]
        return row, mirror

    @property
    def count(self) -> int:
        """The number of cells."""
        return math.prod(self.options)

    @property
    def dependent_signs(self) -> int:
        """The number of signed terms that are nested, or are linear functions of the others."""
        plain = self._inners[: self._nested.start, : self._k]
        return len(self.signed) - (int(np.linalg.matrix_rank(plain)) if len(plain) else 0)

    def all_patterns(self) -> np.ndarray:
        """Return every pattern; those whose first choice is 0 come first."""
        return np.indices(self.options).reshape(len(self.options), self.count).T

    def made_possible(self, pattern: np.ndarray) -> np.ndarray:
        """Return `pattern` with each sign turned that provably rules out those before it."""
        pattern, facts = pattern.copy(), list(self._constraints)
        for place, term in enumerate(self.signed):
            fact = term.scaled(float(signs_of(pattern[place])))
            if is_empty(AllOf((*facts, fact)), Budget(SIGN_PROOF)):
                pattern[place], fact = 1 - pattern[place], fact.scaled(-1.0)
            facts.append(fact)
        return pattern

    def _column_values(self, patterns: np.ndarray) -> np.ndarray:
        """Return each column as an affine function of the coefficients, for each pattern."""
        first = self._k + 1
        values = np.zeros((len(patterns), self._width, first))
        values[:, :first] = np.eye(first)
        last = first + len(self.signed)
        signs = signs_of(patterns[:, : len(self.signed), None])
        values[:, first:last] = signs * self._inners[:, :first]
        for place in self._nested:
            used = self._inners[place] != 0
            inner = _product(self._inners[place, used], values[:, used])
            values[:, first + place] = signs[:, place] * inner
        for place, members in enumerate(self._members):
            chosen = members[patterns[:, len(self.signed) + place]]
            values[:, last + place] = _product(chosen[:, None], values)[:, 0]
        return values

    @functools.cached_property
    def _can_cancel(self) -> bool:
        """Whether a row may use a coefficient twice, or the constant."""
        if self._nested or self._members:
            return True
        first = self._k + 1
        uses = (self._rows[:, first:] != 0) @ np.sign(self._inners[:, :first]) ** 2
        return bool((uses + (self._rows[:, :first] != 0) > 1).any())

    def rows(self, patterns: np.ndarray) -> np.ndarray:
        """Return each pattern's rows (k weights, constant), all positive inside its cell."""
        if not self.options:
            return self._rows[None]
        values = self._column_values(patterns)
        blocks = [_product(self._rows, values) if self._can_cancel else self._rows @ values]
        if self._nested:
            sizes = values[:, self._k + 1 :][:, self._nested]
            blocks.append(_with_ties(sizes, patterns[:, self._nested] == 0))
        for place, members in enumerate(self._members, start=len(self.signed)):
            others = np.arange(len(members) - 1)
            others = others + (others >= patterns[:, place, None])
            gaps = _product(members[others] - np.eye(self._width)[self._k + 1 + place], values)
            blocks.append(_with_ties(gaps, others > patterns[:, place, None]))
        return np.concatenate(blocks, axis=1)

    def term_rows(self, patterns: np.ndarray) -> np.ndarray:
        """Return what stands under each ``abs`` as a row, signed terms first, for each pattern."""
        inners = [self._lifted(term)[0] for term in self.signed + self._mirrored]
        return np.reshape(inners, (-1, self._width)) @ self._column_values(patterns)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Multiply, with exact zeros where terms cancel: rounding must not fill an empty cell."""
    product = left @ right
    product[np.abs(product) < 1e-14 * (np.abs(left) @ np.abs(right))] = 0.0
    return product


def _with_ties(rows: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Give a cell in which two choices coincide to the first, by making its zero row true."""
    rows[:, :, -1] += is_first & ~rows.any(axis=2)
    return rows


def _depth(form: Form) -> int:
    return max([1 + _depth(inner) for inner, _ in form.absolute], default=0)
