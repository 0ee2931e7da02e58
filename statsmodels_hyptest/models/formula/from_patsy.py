"""Reads patsy's `DesignInfo`."""

from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import patsy

from .formula import NOT_COMPUTED, Formula, NotRecomputable
from .terms import Block, Term, Variable


class PatsyFormula(Formula):
    """A formula that patsy built."""

    @cached_property
    def _by_factor(self) -> dict[Any, Variable]:
        return {
            factor: Variable(factor.name(), info.categories, info.num_columns or 1)
            for factor, info in self._spec.factor_infos.items()
        }

    def _read_terms(self) -> Iterator[tuple[str, tuple[Variable, ...], slice]]:
        for term, columns in self._spec.term_slices.items():
            yield term.name(), tuple([self._by_factor[each] for each in term.factors]), columns

    def blocks(self, term: Term) -> list[Block]:
        """Return how a term's columns code its variables."""
        subterms = self._spec.term_codings[self._spec.terms[self._spec.term_names.index(term.name)]]
        return [dict(self._coding(each, factor) for factor in each.factors) for each in subterms]

    def _coding(self, subterm: Any, factor: Any) -> tuple[Variable, np.ndarray]:
        variable, contrast = self._by_factor[factor], subterm.contrast_matrices.get(factor)
        return variable, np.eye(variable.width) if contrast is None else contrast.matrix

    def evaluate(self, variable: Variable, data: pd.DataFrame) -> np.ndarray:
        """Return a variable's values, in the shape of `values`, for new rows of its inputs."""
        factor = next(factor for factor, each in self._by_factor.items() if each == variable)
        codes = np.arange(len(variable.levels or ()))[:, None]
        contrasts = {factor: patsy.ContrastMatrix(codes, ["code"])} if variable.levels else {}
        subterm = patsy.SubtermInfo([factor], contrasts, variable.width)
        alone = patsy.DesignInfo(
            list(map(str, range(variable.width))),
            {factor: self._spec.factor_infos[factor]},
            OrderedDict({patsy.Term([factor]): [subterm]}),
        )
        try:
            with np.errstate(all="ignore"):
                (matrix,) = patsy.build_design_matrices([alone], data, patsy.NAAction(NA_types=[]))
        except patsy.PatsyError as error:
            raise NotRecomputable(NOT_COMPUTED.format(variable.name, error.message)) from error
        return np.asarray(matrix)[:, 0].astype(int) if variable.levels else np.asarray(matrix)
