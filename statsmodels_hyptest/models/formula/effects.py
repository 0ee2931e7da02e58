"""Which columns of a design make up one predictor, and which predictors interact.

The *sources* of a term are the quantities that it multiplies. A function of one column of the data
has that column as its source; a function of several, such as ``I(post - pre)``, is a source of its
own. Terms with the same sources are one predictor, and an interaction of those with some of them.
"""

import re
from collections.abc import Iterable, Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from .columns import agree
from .expressions import names_read, operands, plain_column, powers
from .formula import Formula
from .from_names import parts_of
from .terms import Variable

# What a formula writes. Columns named max(t) and min(t) are not functions of one variable.
_TRANSFORM = re.compile(
    r"(?:np\.\w+|[ICQ]|center|standardize|scale|bs|cr|cc|te|poly|log\d*|exp|sqrt)\("
)
_SYNTAX = re.compile(r"[:(\[*^]")


class Effect(NamedTuple):
    """A term, whether a formula wrote it or the names of some columns show it."""

    name: str
    sources: tuple[str, ...]
    degree: int  # as a polynomial
    columns: list[int]  # of the design


def effects_of(formula: Formula) -> dict[frozenset[str], list[Effect]]:
    """Return the terms of each predictor, by their sources."""
    cache = vars(formula)
    if "effects" not in cache:
        found: dict[frozenset[str], list[Effect]] = {}
        for effect in _written(formula) if formula.written else _shown(formula):
            found.setdefault(frozenset(effect.sources), []).append(effect)
        cache["effects"] = found
    return cache["effects"]


def _written(formula: Formula) -> Iterator[Effect]:
    def sources_of(variable: str) -> list[str]:
        read = {each: formula.inputs(Variable(each)) for each in operands(variable)}
        # What reads no column, as np.pi, is a constant.
        found = [each if inputs[1:] else inputs[0] for each, inputs in read.items() if inputs]
        return found or list(read)

    for term in formula.terms:
        if names := [variable.name for variable in term.variables]:
            sources = dict.fromkeys(each for name in names for each in sources_of(name))
            columns = list(range(term.columns.start, term.columns.stop))
            yield Effect(term.name, tuple(sources), _degree(names), columns)


def _degree(variables: Iterable[str]) -> int:
    return sum(sum(powers(name).values()) for name in variables)


def _shown(formula: Formula) -> Iterator[Effect]:
    """Read terms from names such as ``g[T.b]:x``, unless the columns' values contradict them."""
    at = {term.name: term.columns.start for term in formula.terms if term.variables}
    values = {name: formula.design.exog[:, column] for name, column in at.items()}
    terms: dict[tuple[str, ...], list[str]] = {}
    for name in filter(_SYNTAX.search, at):
        terms.setdefault(tuple(parts_of(name.replace("^", "**"))), []).append(name)
    first = {names[0]: variables for variables, names in terms.items()}
    taken: set[str] = set()
    for name, column in at.items():
        variables = first.get(name, ())
        if variables and _is_term(variables, terms[variables], values):
            names = terms[variables]
            taken.update(names)
            sources = dict.fromkeys(each for variable in variables for each in _sources(variable))
            label = ":".join(variables) if names[1:] else name
            yield Effect(label, tuple(sources), _degree(variables), [at[each] for each in names])
        elif name not in taken:
            yield Effect(name, (name,), 1, [column])


def _sources(variable: str) -> Iterator[str]:
    if not _TRANSFORM.match(variable):
        yield from powers(variable) or [variable]
        return
    for operand in operands(variable):
        inputs = [name for name in names_read(operand) if name != "np"]
        yield plain_column(operand) or (inputs[0] if len(inputs) == 1 else operand)


def _is_term(variables: tuple[str, ...], names: list[str], values: dict[str, np.ndarray]) -> bool:
    """Tell whether columns that are named after the same variables hold what their names say."""
    if not all(_is_product(name, values) for name in names):
        return False
    labelled = [variable for variable, label in parts_of(names[0]).items() if label is not None]
    if not labelled:  # C(t), I(t) and Q(t) all say that they are t.
        own = _wrapped(names[0])
        return not own or all(each == names[0] or _wrapped(each) != own for each in values)
    if any(map(_TRANSFORM.match, labelled)):
        return True
    # Otherwise only a factor has brackets, and a row is at one of its levels.
    columns = np.array([values[name] for name in names])
    are_dummies = len(variables) > 1 or np.isin(columns, (0, 1)).all()
    return bool(are_dummies and np.count_nonzero(columns, axis=0).max() <= 1)


def _wrapped(name: str) -> str | None:
    return plain_column(name) or (name[2:-1] if name.startswith("Q(") else None)


@np.errstate(all="ignore")  # A name can state any power.
def _is_product(name: str, values: dict[str, np.ndarray]) -> bool:
    """Compare a column with those of its factors that are columns too."""
    factors, is_complete, parts = [], True, parts_of(name.replace("^", "**"))
    for variable, label in parts.items():
        part = variable if label is None else f"{variable}[{label}]"
        whole = label is not None or (part != name and part in values)
        for base, power in ({part: 1} if whole else powers(part)).items():
            if base in values:
                factors.append(values[base].astype(float) ** power)
            else:
                is_complete = False
    column = values[name]
    built = prod(factors, start=np.ones(len(column)))
    if not is_complete:
        # Only shared zeros can bear out a name such as "educ:mother", where one part is no column.
        is_plain = len(parts) > 1 and not any(parts.values())
        return not column[built == 0].any() and not (is_plain and built.all())
    largest = np.abs(built).argmax()
    return agree(built * (column[largest] / (built[largest] or 1)), column)
