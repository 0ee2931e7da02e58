"""From a population of particles to a proposal that resembles the distribution in the region."""

from __future__ import annotations

import math

import numpy as np

from ..logs import effective_size, log_sum
from ..work import Work
from .depth import Depth
from .particles import Particles
from .proposal import TMixture, fitted

# Points in the first and in the largest round, and the most rounds.
FIRST_POINTS, MOST_POINTS, MOST_ROUNDS = 4096, 16384, 12
# A proposal needs no further round once this many points do the work of one exact draw.
EFFICIENT = 4
# Nor once it rests on this many times (dimension + 3) effective points.
AMPLE = 60
# The share of points from the distribution itself, which can show a mode that was missed.
DEFENSIVE = 0.05
# Neighbouring particles have an ancestor in common, so only one in four is fitted, and even
# that is worth less than an independent draw.
THINNING, PARTICLE_WORTH = 4, 0.5


def adapted(
    depth: Depth, df: float | None, population: Particles, work: Work
) -> tuple[TMixture, float]:
    """Return a proposal, and the log mass that the last round of its points gave."""
    particles = population.y[:, ::THINNING]
    proposal = fitted(particles, np.ones(particles.shape[1]), df, work.rng)
    count, log_mass = FIRST_POINTS, -np.inf
    for _ in range(MOST_ROUNDS):
        y = proposal.draw(count, work.rng)
        y = y[:, depth(y) > 0]
        work.charge(count * (depth.cost + 3 * proposal.cost), count)
        if y.shape[1] < 2 * len(y) + 2:
            break
        logs = proposal.log_weights(y, df)
        log_mass = float(log_sum(logs)) - math.log(count)
        effective = effective_size(logs)
        if effective * EFFICIENT > count:
            break
        # The largest weights are levelled, so that a poor proposal still has points to learn from.
        levelled = int(math.sqrt(len(logs)) / 2) + len(y)
        weights = np.exp(np.minimum(logs - np.sort(logs)[-levelled], 0.0))
        weights *= weights.sum() / (weights @ weights)  # Their sum is now their effective number.
        # While levelling changes much, the proposal is on its way, and more points would not help.
        has_arrived = 3 * effective > weights.sum()
        if not population.lags(log_mass):
            # The particles keep in view what the proposal has missed so far.
            y = np.hstack([y, particles])
            weights = np.append(weights, np.full(particles.shape[1], PARTICLE_WORTH))
        proposal = fitted(y, weights, df, work.rng)
        if has_arrived and (effective > AMPLE * (len(y) + 3) or count == MOST_POINTS):
            break
        if has_arrived:
            count *= 2
    return proposal.with_standard(DEFENSIVE), log_mass
