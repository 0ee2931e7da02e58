"""Print every benchmark as a Markdown table: ``python -m tests.benchmarks [--help]``."""

import argparse
import math
import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from statsmodels_hyptest.inference import progress
from tests.benchmarks import (
    curved,
    engine,
    estimates,
    fits,
    interfaces,
    language,
    many,
    planning,
    quantities,
    reference,
    studies,
)

TABLES = {
    "speed": engine.speed_rows,
    "correlation": engine.correlation_rows,
    "size": engine.size_rows,
    "sets": engine.set_rows,
    "accuracy": reference.accuracy_rows,
    "modes": reference.mode_rows,
    "curved": curved.curved_rows,
    "orders": curved.order_rows,
    "forms": language.form_rows,
    "texts": language.costly_rows,
    "estimates": estimates.estimate_rows,
    "judgement": fits.judgement_rows,
    "checks": fits.check_rows,
    "interfaces": interfaces.interface_rows,
    "quantities": quantities.speed_rows,
    "bootstrap": quantities.bootstrap_rows,
    "studies": studies.study_rows,
    "planning": planning.planning_rows,
    "rank": many.rank_rows,
    "tabulate": many.tabulate_rows,
    "generator": many.generator_rows,
}

parser = argparse.ArgumentParser(description="Time and error, as ratios to baselines in this run.")
parser.add_argument("--table", choices=TABLES, action="append", help="only this table; repeatable")
parser.add_argument("--seed", type=int, default=1, help="seed of the simulated data")
parser.add_argument("--step", type=float, default=0.1, help="gap between true coefficients")
settings = parser.parse_args()

progress.QUIET_SECONDS = math.inf
for name in settings.table or TABLES:
    print(f"\n{name}\n")
    for position, row in enumerate(TABLES[name](settings)):
        print("|", " | ".join(row), "|", flush=True)
        if not position:
            print("|---" * len(row) + "|")
