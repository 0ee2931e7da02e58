"""Which rows, or clusters, several fits share."""

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from ..errors import ModelError, listed
from ..models import Fit
from ..models.adapters.sample import clustered
from .coincidence import is_layout, keep_one_order, move_together

# Columns that differ nearly always do so within this many rows.
_COMPARED_ROWS = 200
# Fewer rows than this may have the same values by chance.
_FEWEST_REPEATS = 10
# Shared clusters are sought in the residuals, and in their slopes on so many columns.
_MOST_SLOPES = 5


class _Rows:
    """The fitted rows of one fit, with their labels."""

    def __init__(self, label: str, fit: Fit) -> None:
        self.label, self.fit = label, fit
        self.design, self.data = fit.designs[0], getattr(fit.model, "data", None)
        self.frame = getattr(self.data, "frame", None)

    @property
    def is_labelled(self) -> bool:
        """Whether the model kept a label for each fitted row."""
        labels = getattr(self.data, "row_labels", None)
        return labels is not None and len(labels) == len(self.design.exog)

    @cached_property
    def index(self) -> pd.Index:
        """The rows' labels, or for an array their positions before any were dropped."""
        labels, count = getattr(self.data, "row_labels", None), len(self.design.exog)
        if self.is_labelled:
            return pd.Index(labels) if not isinstance(labels, pd.Index) else labels
        dropped = getattr(self.data, "missing_row_idx", [])
        return pd.RangeIndex(count + len(dropped)).delete(dropped)

    def shared(self, other: "_Rows") -> tuple[np.ndarray, np.ndarray]:
        """Return the positions, here and there, of the rows that have the same label."""
        if self.index.equals(other.index):
            return (np.arange(len(self.index)),) * 2
        if not (self.index.is_unique and other.index.is_unique):
            return (np.arange(0),) * 2
        there = other.index.get_indexer(self.index)
        return np.flatnonzero(there >= 0), there[there >= 0]

    @cached_property
    def table(self) -> dict[str | None, np.ndarray]:
        """The predictors by name, and the response under None."""
        names = self.fit.names_at(self.design, slice(None))
        found: dict[Any, np.ndarray] = dict(zip(names, self.design.exog.T, strict=True))
        linear = self.design.response
        response = getattr(self.fit.model, "endog", ()) if linear is None else linear
        if np.shape(response) == (len(self.index),):
            found[None] = np.asarray(response)
        return found

    @cached_property
    def residuals(self) -> np.ndarray | None:
        """What the predictors leave of the response, with any random effects left in."""
        design, response = self.design, self.table.get(None)
        if response is None or response.dtype.kind not in "fiub":
            return None
        if design.response is not None:
            return response - design.exog @ self.fit.params[design.positions[0]]
        if design.outcome in ("binary", "count"):
            return response - np.asarray(self.fit.results.predict())
        exog = np.c_[np.ones(len(response)), design.exog]  # For any other model a line will do.
        return response - exog @ np.linalg.lstsq(exog, response, rcond=None)[0]

    @cached_property
    def clusters(self) -> list[np.ndarray]:
        """Each row's cluster, in each way of clustering, or its group in a mixed model."""
        sample = clustered(self.fit.results) or self.fit.sample
        labels: Any = sample.labels if sample.unit == "clusters" else None
        labels = getattr(self.fit.model, "groups", None) if labels is None else labels
        if self.fit.cov_type == "cluster" and hasattr(self.fit.results, "cov_kwds"):
            labels = clusters_of(self.fit)
        count = len(self.index)
        return (
            list(np.asarray(labels).reshape(count, -1).T)
            if np.shape(labels)[:1] == (count,)
            else []
        )

    def columns(self, rows: np.ndarray) -> dict[str | None, np.ndarray]:
        """Return, for a sample of some rows, the columns of `table` that vary there."""
        found = {name: values[_sample(rows)] for name, values in self.table.items()}
        return {name: values for name, values in found.items() if (values != values[:1]).any()}


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // _COMPARED_ROWS + 1]


def _repeat_each_other(first: _Rows, second: _Rows) -> bool:
    """Tell whether most rows of one fit stand in the other, whatever their labels."""
    small, large = sorted((first, second), key=lambda each: len(each.index))
    responses = [getattr(each.fit.model, "endog_names", None) for each in (small, large)]
    if responses[0] != responses[1] or None not in small.table or None not in large.table:
        return False
    common = [name for name in small.table if name in large.table]
    rows = _sample(np.arange(len(small.index)))
    candidates = np.flatnonzero(pd.Series(large.table[None]).isin(small.table[None][rows]))
    sought, found = (
        pd.util.hash_pandas_object(pd.DataFrame(np.c_[*(each.table[n][at] for n in common)]), False)
        for each, at in ((small, rows), (large, candidates))
    )
    # Values that are coarse enough to coincide by chance are often found more than once.
    counts = found[found.isin(sought)].value_counts()
    return (counts == 1).sum() >= max(_FEWEST_REPEATS, 0.8 * len(rows))


def _hold_the_same(first: _Rows, second: _Rows) -> bool:
    """Tell whether rows with the same label show, by their values, that they are the same rows."""
    here, there = first.shared(second)
    if len(here) and isinstance(first.frame, pd.DataFrame) and first.frame.equals(second.frame):
        return True
    mine, theirs = (
        {values.astype(float).tobytes(): name for name, values in each.items()}
        for each in (first.columns(here), second.columns(there))
    )
    same = [(name, theirs[values]) for values, name in mine.items() if values in theirs]
    # Two experiments may well share a layout of doses, but not a response or a measurement.
    if any(None in pair or not is_layout(first.table[pair[0]][here]) for pair in same):
        return True
    if not same or first.residuals is None or second.residuals is None:
        return False
    # Within its cells, the residuals of different subjects are unrelated.
    layout = pd.DataFrame({name: first.table[name][here] for name, _ in same})
    cells = layout.groupby(list(layout)).ngroup().to_numpy()
    sizes, both = np.bincount(cells), (first.residuals[here], second.residuals[there])
    a, b = ((each - (np.bincount(cells, each) / sizes)[cells])[sizes[cells] > 1] for each in both)
    # Differences of neighbours are free of trends and clusters, which would lend chance a hand.
    # They overlap, so three are worth two.
    return move_together([(np.diff(a), np.diff(b))], (len(a) + 2 * int((sizes > 1).sum())) // 3)


def _share_clusters(first: _Rows, second: _Rows, mine: np.ndarray, theirs: np.ndarray) -> bool:
    """Tell whether clusters with the same label are the same, and not only numbered alike."""
    codes, labels = pd.Index(mine).append(pd.Index(theirs)).factorize()
    units = np.split(codes, [len(mine)])
    sizes = [np.bincount(each, minlength=len(labels)) for each in units]
    common = np.flatnonzero(sizes[0] * sizes[1])
    if not len(common) or first.residuals is None or second.residuals is None:
        return False

    def effects(at: int, name: str | None) -> np.ndarray:
        rows: Any = (first, second)[at]
        column = 1.0 if name is None else rows.table[name] - rows.table[name].mean()
        sums = np.bincount(units[at], rows.residuals * column, len(labels))[common]
        sums[np.abs(sums) < 1e-9 * np.abs(rows.residuals * column).max()] = 0  # fixed effects
        return sums / np.sqrt(sizes[at][common])

    slopes = [n for n in first.columns(np.arange(len(first.index))) if n and n in second.table]
    return move_together([(effects(0, n), effects(1, n)) for n in (None, *slopes[:_MOST_SLOPES])])


def require_independent(fits: Mapping[str, Fit]) -> None:
    """Refuse fits that share rows or clusters."""
    known = [_Rows(label, fit) for label, fit in fits.items() if fit.designs]
    for first, second in combinations(known, 2):
        if _hold_the_same(first, second):
            raise ModelError(
                f"The fits {listed([first.label, second.label])} hold the same values in rows with "
                "the same index, so they are not independent. If those are the same subjects, pass "
                "independent=False. If they are not, give their rows different index labels."
            )
        if _repeat_each_other(first, second):
            raise ModelError(
                f"The fits {listed([first.label, second.label])} hold the same rows under "
                "different index labels, so they are not independent. Fit both to DataFrames "
                "whose index identifies the rows, and pass independent=False."
            )
        ways = product(first.clusters, second.clusters)
        if any(_share_clusters(first, second, *labels) for labels in ways):
            raise ModelError(
                f"The fits {listed([first.label, second.label])} have rows from the same clusters, "
                "so they are not independent. Pass independent=False with cov_type='cluster' in "
                "both, or fit one model to all the rows. If the clusters are only numbered alike, "
                "give them different labels."
            )


def clusters_of(fit: Fit) -> np.ndarray | None:
    """Return the labels by which a fit's errors are clustered."""
    if not str(fit.cov_type).lower().startswith("cluster"):
        return None
    return np.asarray(fit.results.cov_kwds["groups"]).squeeze()


def shared_units(fits: Mapping[str, Fit]) -> tuple[list[np.ndarray], int]:
    """Number the independent units of all fits: return each fit's rows' numbers, and the count."""
    members = [_Rows(label, fit) for label, fit in fits.items()]
    clusters = [clusters_of(each.fit) for each in members]
    if {getattr(each, "ndim", 0) for each in clusters} not in ({0}, {1}):
        raise ModelError(
            "Fits that share rows must be clustered alike: all by one and the same variable, or "
            "none. Refit them with the same cov_type and groups."
        )
    if clusters[0] is None:
        for first, second in combinations(members, 2):
            _require_matched(first, second)
        if all(each.index.equals(members[0].index) for each in members):
            return [np.arange(len(members[0].index))] * len(members), len(members[0].index)
        labels = [each.index for each in members]
    else:
        labels = [pd.Index(each) for each in clusters]
        for (first, mine), (second, theirs) in combinations(zip(members, labels, strict=True), 2):
            here, there = first.shared(second)
            if (mine[here] != theirs[there]).any() and _hold_the_same(first, second):
                raise ModelError(
                    f"The fits {listed([first.label, second.label])} put the same rows in "
                    "clusters with different labels. Give both the same groups."
                )
    codes, distinct = labels[0].append(labels[1:]).factorize()
    units = np.split(codes, np.cumsum([len(each) for each in labels[:-1]]))
    if sum(np.count_nonzero(np.bincount(each)) for each in units) == len(distinct):
        raise ModelError(
            "The fits share no rows or clusters: their labels all differ. If the samples are "
            "separate, pass independent=True. Otherwise give the same rows the same index."
        )
    return units, len(distinct)


def _agree(name: str, mine: np.ndarray, theirs: np.ndarray) -> bool:
    """Compare a predictor, allowing for a transform that follows the sample, as center(x) does."""
    if "(" not in name.removeprefix("C("):
        return np.allclose(mine, theirs)
    is_spline = name.endswith("]")  # Its knots move with the sample.
    return keep_one_order(mine, theirs) or (is_spline and np.corrcoef(mine, theirs)[0, 1] > 0.95)


def _were_renumbered(first: _Rows, second: _Rows) -> bool:
    """Tell whether the DataFrames behind two fits hold the same rows under different labels."""
    frames: list[Any] = [first.frame, second.frame]
    if frames[0] is frames[1] or not all(
        isinstance(each, pd.DataFrame) and each.index.is_unique and each.columns.is_unique
        for each in frames
    ):
        return False
    small, large = sorted(frames, key=len)
    some = small.iloc[_sample(np.arange(len(small)))].select_dtypes(["number", "bool"])
    common = [name for name in some if name in large and large[name].dtype.kind in "fiub"]
    if not common:
        return False

    def hashed(rows: pd.DataFrame) -> pd.Series:
        return pd.util.hash_pandas_object(rows[common].astype(float), index=False)

    sought, beside = hashed(some), hashed(large.loc[some.index.intersection(large.index)])
    in_place = beside.index[sought.loc[beside.index] == beside]
    if len(in_place) == len(beside):
        return False
    found = hashed(large)
    found = found[found.isin(sought)].drop_duplicates(keep=False)
    are_enough = len(found) >= max(_FEWEST_REPEATS, 0.8 * len(sought))
    return are_enough and not found.index.isin(in_place).all()


def _require_matched(first: _Rows, second: _Rows) -> None:
    """Refuse an index that cannot be trusted to pair the rows of two fits."""
    here, there = first.shared(second)
    if not first.index.equals(second.index) and not (
        first.index.is_unique & second.index.is_unique
    ):
        fault = "their index repeats labels"
    elif not (first.is_labelled and second.is_labelled):
        totals = {
            len(m.index) + len(getattr(m.data, "missing_row_idx", [])) for m in (first, second)
        }
        fault = "they were fitted to arrays of different lengths" * (len(totals) > 1)
    else:
        mine, theirs = first.columns(here), second.columns(there)
        common = [name for name in mine if name and name in theirs]
        differ = common and not any(_agree(name, mine[name], theirs[name]) for name in common)
        # A named index was chosen to identify the subjects, whose predictors may have changed.
        suspect = differ and not any(first.index.names) and not _hold_the_same(first, second)
        fault = f"rows with the same index differ in {listed(common)}" * bool(suspect)
        if not fault and not any(first.index.names) and _were_renumbered(first, second):
            fault = "the same rows have different labels"
    if not fault and _repeat_each_other(first, second):
        responses = first.table[None][here], second.table[None][there]
        fault = "the same rows have different labels" * (not np.array_equal(*responses))
    if fault:
        raise ModelError(
            f"The rows of {listed([first.label, second.label])} cannot be matched: {fault}. If the "
            "samples are separate, pass independent=True. Otherwise fit both to DataFrames whose "
            "index identifies the rows, as after set_index('id')."
        )
