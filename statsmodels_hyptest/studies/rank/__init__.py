"""Which predictor matters most."""

from .ranking import Ranking, rank

__all__ = ["Ranking", "rank"]
