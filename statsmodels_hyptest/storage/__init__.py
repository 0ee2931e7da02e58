"""How results are pickled.

A result pickles as a *record*: plain values under a format number, in which an object is its
class's bare name and its fields. Classes can therefore move, and gain fields that have defaults.
Any other change to what a result holds needs a new format, and a step in `migration` that is
tested on records of the old one. Importing this package is what makes results pickle so.
"""

import copyreg

from ..models import Estimates
from ..report import Displayed
from . import migration
from .record import FORMAT, from_record, stored_classes, to_record


def load(format_number: int, record: object) -> object:
    """Open a stored result. Pickles refer to this function, so it must never move."""
    if format_number > FORMAT:
        raise ValueError(
            "This result was stored by a later version of statsmodels_hyptest. Upgrade to open it."
        )
    return from_record(record)


def _reduce(result: object) -> tuple:
    return load, (FORMAT, to_record(result))


for _class in stored_classes().values():
    if issubclass(_class, Displayed | Estimates):
        copyreg.pickle(_class, _reduce)
migration.accept_format_1()
