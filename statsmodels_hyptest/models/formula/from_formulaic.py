"""Reads formulaic's `ModelSpec`."""

import copy
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .expressions import is_comparison
from .formula import NOT_COMPUTED, Formula, NotRecomputable
from .terms import Block, Term, Variable

TRUTH_CODING = np.array([[0.0], [1.0]])


class FormulaicFormula(Formula):
    """A formula that formulaic built. Truth values are categorical, as they are in patsy."""

    @cached_property
    def _by_name(self) -> dict[str, Variable]:
        variables: dict[str, Variable] = {}
        for term in self._spec.structure:
            for name in _factor_names(term):
                if name not in variables:
                    variables[name] = self._variable(name, term.columns)
        return variables

    def _variable(self, name: str, columns: list[str]) -> Variable:
        levels = self._state(name).get("categories")
        if levels is not None:
            return Variable(name, tuple(levels))
        if is_comparison(name) or getattr(self._dtype(Variable(name)), "kind", "") == "b":
            return Variable(name, (False, True))
        pattern = re.compile(rf"(?:^|:){re.escape(name)}\[(.*?)\]")
        return Variable(name, width=len({*pattern.findall(":".join(columns))}) or 1)

    def _state(self, name: str) -> dict[str, Any]:
        return self._spec.encoder_state.get(name, (None, {}))[1]

    def _read_terms(self) -> Iterator[tuple[str, tuple[Variable, ...], slice]]:
        start, structure = 0, self._spec.structure
        # Where statsmodels drops the intercept, the terms end up in another order than the columns.
        if sorted(self._spec.column_names) == sorted(self.names):
            place = {name: at for at, name in enumerate(self.names)}
            structure = sorted(structure, key=lambda term: [place[name] for name in term.columns])
        for term in structure:
            names, stop = _factor_names(term), start + len(term.columns)
            variables = tuple(self._by_name[name] for name in names)
            yield ":".join(names) or "Intercept", variables, slice(start, stop)
            start = stop

    def blocks(self, term: Term) -> list[Block]:
        """Return how a term's columns code its variables."""
        names = [variable.name for variable in term.variables]
        read = next(each for each in self._spec.structure if _factor_names(each) == names)
        blocks = [dict(map(self._coding, scoped.factors)) for scoped in read.scoped_terms]
        for block, scoped in zip(blocks, read.scoped_terms, strict=True):
            for first in list(block)[:1]:
                block[first] = block[first] * scoped.scale
        return blocks

    def _coding(self, scoped: Any) -> tuple[Variable, np.ndarray]:
        variable = self._by_name[scoped.factor.expr]
        contrasts = self._state(variable.name).get("contrasts")
        if contrasts is not None:
            return variable, np.asarray(contrasts.get_coding_matrix(scoped.reduced), dtype=float)
        return variable, TRUTH_CODING if variable.levels else np.eye(variable.width)

    def evaluate(self, variable: Variable, data: pd.DataFrame) -> np.ndarray:
        """Return a variable's values, in the shape of `values`, for new rows of its inputs."""
        from formulaic.errors import FormulaicError
        from formulaic.parser.types import Term as Product

        factor = next(each for each in self._spec.factors if each.expr == variable.name)
        alone = self._spec.update(
            formula=[Product([factor])],
            structure=None,
            ensure_full_rank=False,
            na_action="ignore",
            output="numpy",
            # Building rows writes to these.
            transform_state=copy.deepcopy(self._spec.transform_state),
            encoder_state=copy.deepcopy(self._spec.encoder_state),
        )
        try:
            with np.errstate(all="ignore"):
                matrix = np.asarray(alone.get_model_matrix(data), dtype=float)
        except FormulaicError as error:
            raise NotRecomputable(NOT_COMPUTED.format(variable.name, error)) from error
        if not variable.levels:
            return matrix
        return matrix.argmax(axis=1) if matrix.shape[1] > 1 else matrix[:, 0].astype(int)


def _factor_names(term: Any) -> list[str]:
    return [factor.expr for factor in term.term.factors if factor.eval_method.value != "literal"]
