"""When a call shows a progress bar."""

import sys
from functools import cache

from tqdm import tqdm

QUIET_SECONDS = 2.0


def progress_bar(description: str, unit: str, total: int | None = None) -> tqdm:
    """Return a bar that appears after `QUIET_SECONDS`, in a terminal or a notebook only."""
    if sys.stderr is None or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return _no_bar()
    return tqdm(
        desc=description,
        unit=f" {unit}",
        total=total,
        unit_scale=True,
        leave=False,
        delay=QUIET_SECONDS,
    )


@cache
def _no_bar() -> tqdm:
    return tqdm(disable=True)
