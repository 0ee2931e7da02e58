"""The coefficients that a user asks a plot to show."""

from collections.abc import Sequence

from ...hypotheses import resolve_name
from ...inference.vocabulary import vocabulary_of
from ...models import Estimates


def read_params(params: Sequence[str], estimates: Estimates) -> list[int]:
    """Return the positions of one name or several, spelled as a hypothesis may spell them."""
    given = [params] if isinstance(params, str) else params
    vocabulary = vocabulary_of(estimates, None)
    return [resolve_name(name, estimates.names, estimates.refused, vocabulary) for name in given]
