"""Time of the short and exact forms against their linear ones, and of the costliest texts."""

import time
from contextlib import suppress

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import statsmodels_hyptest as ht
from statsmodels_hyptest.hypotheses import compile_hypotheses
from tests.benchmarks.timing import seconds

PAIRS = {
    "exp(a) > 1.2": "a > 0.18",
    "0.8 < exp(a) < 1.25": "-0.22 < a < 0.22",
    "exp(a) > 2*exp(b)": "a > b + 0.69",
    "exp(a) = 1": "a = 0",
    "a**2 > b**2": "abs(a) > abs(b)",
    "a*b > 0": "(a, b) > 0 or (a, b) < 0",
    "a/b > 2": "a > 2*b > 0 or a < 2*b < 0",
    "1 < -a/(2*b) < 2": "2*b < -a < 4*b or 4*b < -a < 2*b",
    "1 < a/b < 2 & c > d > 0": "(b < a < 2*b or 2*b < a < b) & c > d > 0",
    "C(g) = 0": "(C(g)[T.1], C(g)[T.2]) = 0",
}
NAMES = [f"x{i}" for i in range(200)]


def repeated(template, joiner):
    parts = [
        template.format(*[f"x{i * step % 199}" for step in (1, 7, 31)], i) for i in range(9000)
    ]
    return joiner.join(parts)[:99_900].rpartition(joiner)[0]


COSTLY = {
    "sum of products": repeated("{3}*{0}*{1}", " + ") + " > 1",
    "many curves": repeated("{0}*{1} > {2} + {3}", " & "),
    "alternative curves": repeated("{0}*{1} > {2} + {3}", " or "),
    "many ratios": repeated("{0}/{1} > {3}", " & "),
    "many prefixes": repeated("x* > {3}", " & "),
    "many means": repeated("mean(x*) > {3}*{0}", " & "),
    "many trends": repeated("increasing({3}, x1*)", " or "),
    "groups of curves": "x0*(x1*) > x2*(x*)",
    "product of all": "*".join(NAMES) + " > 0",
    "sum of ratios": " + ".join(f"x{i}/(x{i + 1} + 1)" for i in range(11)) + " > 1",
    "continued fraction": "".join(f"x{i}/(1 + " for i in range(19)) + "x0" + ")" * 19 + " > 1",
    "nested curves": "".join(f"abs(x{i}*(1 - " for i in range(9)) + "x0" + "))" * 9 + " > 1",
    "curves on many branches": "absolute x0=x1=x2=x3=x4=x5=x6=x7=x8 & x0*x1 > x9*(x1*)",
    "facets": "abs(x*) < 1 & x* > 0",
}


def form_rows(settings):
    rng = np.random.default_rng(settings.seed)
    data = pd.DataFrame(rng.normal(size=(300, 5)), columns=list("abcdy"))
    data = data.assign(y=data.y + 0.3 * data.a + 0.2 * data.b, g=rng.integers(3, size=300))
    res = smf.ols("y ~ a + b + c + d + C(g)", data).fit()
    yield "Hypothesis", "Linear form", "Time over the linear form's"
    for texts in PAIRS.items():
        short, linear = (seconds(ht.bayes_order_test, res, text, patience=0.1) for text in texts)
        yield *texts, f"{short / linear:.2f}"


def costly_rows(settings):
    yield "Text", "Seconds", "Outcome"
    for label, text in COSTLY.items():
        start, outcome = time.process_time(), "refused"
        with suppress(ht.HypothesisError):
            compile_hypotheses(text, NAMES)
            outcome = "compiled"
        yield label, f"{time.process_time() - start:.2f}", outcome
