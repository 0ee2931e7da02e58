"""Planned sample sizes against real refits: ``python -m tests.benchmarks.planning [refits]``.

For each study it searches the size, draws data sets of that size row by row, fits each with
statsmodels and tests it with `bayes_order_test`. It fails if a power is more than 0.03 off.
"""

import sys
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht

POWER, THRESHOLD, TOLERANCE = 0.8, 3, 0.03


class Study(NamedTuple):
    """A model on a table of predictors. Equal groups take the table's rows in turn."""

    hypotheses: str
    params: dict
    formula: str
    table: pd.DataFrame
    model: Any = smf.ols
    equal_groups: bool = False

    def design(self):
        return "groups" if self.equal_groups else self.model(self.formula, self.table.assign(y=0))

    def means(self):
        blank = self.model(self.formula, self.table.assign(y=0))
        return blank.exog @ [self.params.get(name, 0) for name in blank.exog_names]

    def refit(self, nobs, means, rng):
        count = len(self.table)
        rows = np.arange(nobs) % count if self.equal_groups else rng.integers(count, size=nobs)
        data = self.table.iloc[rows].reset_index(drop=True)
        mean = means[rows]
        if self.model is smf.ols:
            return smf.ols(self.formula, data.assign(y=rng.normal(mean))).fit()
        is_logit = self.model is smf.logit
        y = rng.binomial(1, 1 / (1 + np.exp(-mean))) if is_logit else rng.poisson(np.exp(mean))
        return self.model(self.formula, data.assign(y=y)).fit(disp=0)

    def passes(self, nobs, means, rng):
        """Tell whether a new data set gives the Bayes factor; one that is refused does not."""
        try:
            with warnings.catch_warnings(action="ignore"):
                test = self.refit(nobs, means, rng).bayes_order_test(self.hypotheses, rtol=0.03)
        except (ht.ModelError, ht.HypothesisError, np.linalg.LinAlgError):
            return False
        if ";" not in self.hypotheses:
            return test.bf_complement["H1"] > THRESHOLD
        return test.bf_unconstrained["H1"] > THRESHOLD * test.bf_unconstrained["H2"]


def studies():
    rng = np.random.default_rng(0)
    cells = pd.DataFrame({"a": list("ppqq"), "b": list("uvuv")})
    pilot = pd.DataFrame({"g": rng.choice(list("abc"), 60, p=[0.5, 0.3, 0.2])})
    pilot["x"] = rng.normal(pilot.g.map({"a": 0, "b": 0.3, "c": 0.8}))
    voters = sm.datasets.anes96.load_pandas().data[["educ", "age", "TVnews"]]
    rare = pd.DataFrame({"exposed": np.arange(100) < 10, "x": rng.normal(size=100)}).astype(float)
    return {
        "one-way ANOVA": Study(
            "g[c] > g[b] > g[a]; g[c] = g[b] = g[a]",
            {"g[a]": 0, "g[b]": 0.25, "g[c]": 0.6},
            "y ~ 0 + g",
            pd.DataFrame({"g": list("abc")}),
            equal_groups=True,
        ),
        "factorial ANOVA": Study(
            "a[T.q]:b[T.v] > 0; a[T.q]:b[T.v] = 0",
            {"a[T.q]": 0.2, "a[T.q]:b[T.v]": 0.8},
            "y ~ a*b",
            cells,
        ),
        "ANCOVA": Study(
            "g[T.c] > g[T.b] > 0; g[T.c] = g[T.b] = 0",
            {"g[T.b]": 0.3, "g[T.c]": 0.7, "x": 0.5},
            "y ~ g + x",
            pilot,
        ),
        "ANCOVA, no effect": Study("g[T.b] = g[T.c] = 0", {"x": 0.5}, "y ~ g + x", pilot),
        "logit": Study(
            "educ > 0; educ = 0",
            {"Intercept": -1.5, "educ": 0.2, "age": 0.005},
            "y ~ educ + age + TVnews",
            voters,
            smf.logit,
        ),
        "logit, often separated": Study(
            "exposed > 0",
            {"Intercept": -1, "exposed": 2.5, "x": 0.5},
            "y ~ exposed + x",
            rare,
            smf.logit,
        ),
        "Poisson": Study(
            "g[T.c] > 0; g[T.c] = 0", {"g[T.c]": 0.5, "x": 0.2}, "y ~ g + x", pilot, smf.poisson
        ),
    }


def checked(study, refits):
    """Return the planned size, the seconds that its search took, and the power of real refits."""
    start = time.process_time()
    nobs = ht.sample_size(
        study.hypotheses, study.params, design=study.design(), threshold=THRESHOLD, power=POWER
    ).nobs
    seconds, rng = time.process_time() - start, np.random.default_rng(1)
    means = study.means()
    return nobs, seconds, np.mean([study.passes(nobs, means, rng) for _ in range(refits)])


def planning_rows(settings):
    """Yield the four commonest designs, for the command that prints every benchmark."""
    yield ["Study", "Size", "Search (s)", "Power of 2,000 refits"]
    for name in ("one-way ANOVA", "factorial ANOVA", "ANCOVA", "logit"):
        nobs, seconds, power = checked(studies()[name], 2000)
        yield [name, str(nobs), f"{seconds:.1f}", f"{power:.3f}"]


def main(refits=2000, *names):
    print("| Study | Size | Search (s) | Power of refits |\n|---|---|---|---|")
    gaps = []
    for name in names or studies():
        nobs, seconds, power = checked(studies()[name], int(refits))
        print(f"| {name} | {nobs} | {seconds:.1f} | {power:.3f} |", flush=True)
        gaps.append(abs(power - POWER))
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
