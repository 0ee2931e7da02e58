"""Testing many fits in batches that any worker can take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ...errors import ModelError
from ...inference import Batch, Rows, evaluate
from ...inference.bounds import floors_of
from ...inference.rows import positions_used, row_texts, scale_dependent
from ...models import Estimates
from ...options import Options
from ...priors.prior import posterior_of
from ...probability import NUMBERS_AT_ONCE, Mass
from ...report.summaries.notes import reading_notes
from ...report.summaries.tabulate import describe_batch
from .codings import Coding, odd_ones
from .reading import Member, Question, Reader

# Fits that are read before any is tested: enough to fill batches where sample sizes vary.
_WINDOW = 2000
# With k coefficients in use, a batch has this number over k**2 fits, and takes a fraction of a
# second. Its size must not follow from n_jobs, which would then change the random numbers.
_BATCH_NUMBERS = 2000
# On the progress bar, reading a fit and testing it count alike.
_HALF = 0.5


_SHARED = attrgetter(
    "nobs", "df_resid", "k", "unit", "model", "cov_type", "scale", "scaling", "derivation"
)


class TestedBatch(NamedTuple):
    """What is kept of a batch of fits. Arrays have the fits on their first axis."""

    places: np.ndarray
    labels: tuple[str, ...]
    texts: tuple[str, ...]
    weights: tuple[float, ...]
    has_equalities: tuple[bool, ...]  # of each hypothesis, so not of the alternative
    depends_on_scale: tuple[str, ...]
    masses: tuple[Mass, Mass]
    floors: np.ndarray  # as `floors_of` gives them
    names: tuple[str, ...]  # of the coefficients that the hypotheses use
    params: np.ndarray
    errors: np.ndarray
    nobs: float | None
    unit: str
    header: dict[str, str]
    notes: tuple[str, ...]
    as_ratios: tuple[TestedBatch, ...]  # of each hypothesis that has another reading


class Tabulator:
    """Reads fits a window at a time, and has the workers integrate them.

    Reading stays here: a fit is dearer to send than to read, and a generator need not be safe in
    another thread.
    """

    def __init__(self, reader: Reader, seed: int, progress: tqdm) -> None:
        self._reader, self._seed, self._progress = reader, seed, progress
        self.names: list[Hashable] = []
        self.responses: list[str | None] = []
        self.reasons: list[str | None] = []
        self.batches: list[TestedBatch] = []
        self._codings: list[tuple[Coding, ...]] = []  # of each batch
        self._mistake: ValueError | None = None

    def run(self, fits: Iterator[tuple[Hashable, Any]], n_jobs: int | None) -> None:
        """Test or refuse every fit."""
        done = -1
        with Parallel(n_jobs) as parallel:
            while done < len(self.names):
                done = len(self.names)
                self._test(list(_batches(self._window(fits))), parallel)
                # Hypotheses or options that suit no fit are at fault themselves.
                if self._mistake and not self.batches:
                    raise self._mistake
        # Only now is it known what most fits mean by the names.
        reasons = odd_ones(self._codings, [len(batch.places) for batch in self.batches])
        for batch, reason in zip(self.batches, reasons, strict=True):
            for place in batch.places if reason else ():
                self.reasons[place], self.responses[place] = reason, None
        self.batches = [each for each in self.batches if not self.reasons[each.places[0]]]

    def _window(self, fits: Iterator[tuple[Hashable, Any]]) -> Iterator[Member]:
        """Read the next fits, as many as memory allows, and yield those that are not refused."""
        numbers = 0
        for count, (name, fit) in enumerate(fits, start=1):
            place = len(self.names)
            self.names.append(name)
            self.responses.append(None)
            self.reasons.append(None)
            self._progress.update(_HALF)
            try:
                member = self._reader.member(place, fit)
            except ValueError as error:
                self._refuse(place, error)
            else:
                self.responses[place] = member.estimates.response
                numbers += member.estimates.cov.size
                yield member
            if count == _WINDOW or numbers > NUMBERS_AT_ONCE:
                return

    def _test(self, batches: list[list[Member]], parallel: Parallel) -> None:
        if not batches:
            return
        jobs = (delayed(_tested)(*_stacked(members), self._seed) for members in batches)
        alone: list[list[Member]] = []
        for found, members in zip(parallel(jobs), batches, strict=True):
            if isinstance(found, TestedBatch):
                self.batches.append(found)
                self._codings.append(members[0].codings)
                self._progress.update(_HALF * len(members))
            elif len(members) == 1:
                self._refuse(members[0].place, found)
            else:  # One fit must not take the others with it.
                alone += ([member] for member in members)
        self._test(alone, parallel)

    def _refuse(self, place: int, error: ValueError) -> None:
        self.reasons[place] = str(error).partition("\n")[0]  # Carets do not suit a table.
        self._progress.update(_HALF)
        if not isinstance(error, ModelError):
            self._mistake = self._mistake or error


def _batches(members: Iterable[Member]) -> Iterator[list[Member]]:
    alike: defaultdict[Hashable, list[Member]] = defaultdict(list)
    for member in members:
        alike[id(member.question), member.codings, _shared(member.estimates)].append(member)
    for each in alike.values():
        used = positions_used(each[0].question.rows)
        size = max(_BATCH_NUMBERS // len(used) ** 2, 1)
        yield from (each[start : start + size] for start in range(0, len(each), size))


def _shared(estimates: Estimates) -> Hashable:
    """Return all that a `Batch`, and its header, take from the first member."""
    groups = estimates.groups
    return _SHARED(estimates), groups and (groups.labels, groups.sizes.tobytes())


def _stacked(members: Sequence[Member]) -> tuple[np.ndarray, Batch, Question, Options]:
    places = np.array([member.place for member in members])
    batch = Batch.of([member.estimates for member in members])
    return places, batch, members[0].question, members[0].options


def _tested(
    places: np.ndarray, batch: Batch, question: Question, options: Options, seed: int
) -> TestedBatch | ValueError:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(places[0]),)))
    shared = batch.shared

    def tested(rows: Rows, as_ratios: tuple[TestedBatch, ...] = ()) -> TestedBatch:
        prior, masses = evaluate(rows, batch, options, rng)
        used = positions_used(rows)
        return TestedBatch(
            places=places,
            labels=rows.labels,
            texts=row_texts(rows),
            weights=rows.weights,
            has_equalities=tuple(hypothesis.has_equalities for hypothesis in rows.hypotheses),
            depends_on_scale=scale_dependent(rows, prior),
            masses=masses,
            floors=floors_of(rows, posterior_of(batch, options), prior),
            names=tuple(shared.names[position] for position in used),
            params=batch.params[:, used],
            errors=np.sqrt(batch.cov[:, used, used]),
            nobs=shared.nobs,
            unit=shared.unit,
            header=describe_batch(shared, options, prior.scale),
            notes=tuple(reading_notes(rows.hypotheses, shared, question.cautions)),
            as_ratios=as_ratios,
        )

    try:
        others = []
        for rows in question.as_ratios:
            with suppress(ValueError):  # What cannot be tested as ratios was not meant so.
                others.append(tested(rows))
        return tested(question.rows, tuple(others))
    except ValueError as error:
        return error
