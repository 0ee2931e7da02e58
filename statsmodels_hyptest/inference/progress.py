"""When a call shows a progress bar."""

import sys

from tqdm import tqdm

QUIET_SECONDS = 2.0


def progress_bar(description: str, unit: str, total: int | None = None) -> tqdm:
    """Return a bar that appears after `QUIET_SECONDS`, in a terminal or a notebook only."""
    is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return tqdm(
        desc=description,
        unit=f" {unit}",
        total=total,
        unit_scale=True,
        leave=False,
        delay=QUIET_SECONDS,
        disable=not is_watched,
    )
