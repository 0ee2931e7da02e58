"""The options of a test: their defaults, their documentation and their validation."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from .errors import suggestion
from .priors.kinds import PRIORS

DEFAULT_SEED = 440738
DEFAULT_DRAWS = 5000

Function = TypeVar("Function", bound=Callable[..., Any])


class Options(NamedTuple):
    """Validated options; `DOCUMENTATION` describes each."""

    standardize: bool | Literal["delta"] = False
    prior: str = "adjusted"
    prior_center: float | Mapping[str, float] | None = None
    fraction: float = 1
    groups: Any = None
    nobs: float | None = None
    alternative: str | None = "complement"
    prior_weights: tuple[float, ...] | Mapping[str, float] | None = None
    method: str = "auto"
    draws: int | None = None
    rtol: float = 0.005
    rng: Any = DEFAULT_SEED


DEFAULTS = Options()

DOCUMENTATION = """\
standardize : bool or "delta", default {default}
    Compare coefficients as if the model had been fitted on z-scores. ``"delta"`` also
    carries the sampling error of the standard deviations, as bain does.
prior : {"adjusted", "fractional", "bain", "diffuse"}, default "adjusted"
    ``"adjusted"`` holds a minimal share of the data's information and is centred on each
    hypothesis's boundary. ``"fractional"`` is the same, centred on the estimates. ``"bain"``
    is bain's normal prior. ``"diffuse"`` is the infinitely wide prior of Gu, Mulder and
    Hoijtink (2014).
prior_center : float or dict, optional
    One centre for all rows, for all coefficients or by name. The default, which also holds
    for coefficients that a dict leaves out, is each row's own boundary.
fraction : float, default 1
    Multiplies the share of the data's information that the prior holds.
groups : False, str, list of str or array_like, optional
    Groups that each give the prior an equal share, whatever their sizes: a column's name, a
    list of those, or one label a row. The default finds the groups that the hypotheses
    compare, and False uses none.
nobs : float, optional
    Overrides the sample size that sets the prior's scale.
alternative : {"complement", "unconstrained", None}, default "complement"
    The extra row that model probabilities include: ``Hc``, ``Hu`` or none.
prior_weights : sequence or dict, optional
    Prior odds of the rows, the alternative included, in order or by label. Default: equal.
method : {"auto", "sampling"}, default "auto"
    ``"auto"`` integrates to within `rtol`. ``"sampling"`` counts plain random draws.
draws : int, optional
    The number of draws for ``method="sampling"``. Default: 5000.
rtol : float, default {default}
    The relative standard error aimed for on both Bayes factors.
rng : int or numpy.random.Generator, default 440738
    Passed to `numpy.random.default_rng`. The same integer gives the same digits."""

# What the R packages and other Python libraries call our options.
_FOREIGN_NAMES = {
    "seed": "rng",
    "random_state": "rng",
    "reps": "draws",
    "mcrep": "draws",
    "n": "nobs",
    "priorprob": "prior_weights",
    "weights": "prior_weights",
    "complement": "alternative",
}

# (an option, another option, its value that leaves the first no effect, why)
_CONFLICTS = (
    ("draws", "method", "auto", 'pass method="sampling" to count draws, or set rtol'),
    ("rtol", "method", "sampling", "draws sets the accuracy of a count"),
    *(
        (option, "prior", name, reason)
        for name, kind in PRIORS.items()
        for option, reason in kind.ignores.items()
    ),
)


def takes_options(
    defaults: Options = DEFAULTS, without: Collection[str] = ()
) -> Callable[[Function], Function]:
    """Spell out a function's ``**options`` in its signature, and ``{options}`` in its docstring."""
    values = {name: value for name, value in defaults._asdict().items() if name not in without}
    entries = []
    for entry in re.split(r"\n(?=\w)", DOCUMENTATION):
        if (name := entry.split()[0]) in values:
            entries.append(entry.replace("{default}", repr(values[name]).replace("'", '"')))

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in values.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
        documentation = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = documentation.replace("{options}", "\n".join(entries))
        return function

    return spell_out


def read_options(given: Mapping[str, Any], base: Options = DEFAULTS) -> Options:
    """Return `base` with the `given` options, each validated and none without effect."""
    if not given:
        return base
    options = base._replace(**{name: _read(name, value) for name, value in given.items()})
    for name, other, value, reason in _CONFLICTS:
        if getattr(options, other) == value and _differ(options, base, name):
            raise ValueError(f'{name} does not apply with {other}="{value}": {reason}.')
    if _differ(options, DEFAULTS, "groups") and options.nobs is not None:
        raise ValueError("nobs does not apply with groups: the groups' sizes set the prior.")
    if options.method == "sampling" and options.draws is None:
        return options._replace(draws=DEFAULT_DRAWS)
    return options


def seeded(options: Options, rng: np.random.Generator) -> Options:
    """Return options whose `rng` is a seed: the call's own, or else the next from its generator."""
    if isinstance(options.rng, int | np.integer):
        return options
    return options._replace(rng=int(rng.integers(2**63)))


def _differ(options: Options, base: Options, name: str) -> bool:
    value, default = getattr(options, name), getattr(base, name)
    return value is not None and value is not False if default is None else value != default


def _read(name: str, value: Any) -> Any:
    if name not in _READERS:
        raise TypeError(
            f"There is no option {name!r}.{suggestion(_FOREIGN_NAMES.get(name, name), _READERS)}"
            f" The options are {', '.join(_READERS)}."
        )
    if value is None and getattr(DEFAULTS, name) is None:
        return None
    return _READERS[name](name, value)


def _invalid(name: str, wanted: str, value: object, hint: str = "") -> ValueError:
    shown = textwrap.shorten(repr(value), 60, placeholder="...")
    return ValueError(f"{name} must be {wanted}, not {shown}.{hint}")


def read_choice(choices: tuple[Any, ...], name: str, value: Any) -> Any:
    """Validate one of a few words or flags, in any letter case."""
    by_word = {str(choice).lower(): choice for choice in choices}
    if value is None or isinstance(value, str | bool | np.bool_):
        word = str(value).strip().lower()
        if word in by_word:
            return by_word[word]
    hint = suggestion(value, [choice for choice in choices if isinstance(choice, str)])
    raise _invalid(name, f"one of {', '.join(map(repr, choices))}", value, hint)


def _number(wanted: str, accepts: Callable[[Any], bool], name: str, value: Any) -> float:
    if isinstance(value, np.integer | np.floating | Fraction):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not accepts(value):
        raise _invalid(name, wanted, value)
    if value and not 1e-100 <= abs(value) <= 1e100:
        raise _invalid(name, "between 1e-100 and 1e100 in size", value)
    return float(value)


read_number = partial(_number, "a number", lambda value: True)
read_positive = partial(_number, "a positive number", lambda value: value > 0)
read_flag = partial(read_choice, (False, True))
_weight = partial(_number, "a number that is 0 or more", lambda value: value >= 0)


def read_count(name: str, value: Any, most: int | None = None) -> int:
    """Validate a positive whole number."""
    count = int(_number("a positive whole number", lambda n: n >= 1 and n % 1 == 0, name, value))
    if most is not None and count > most:
        raise _invalid(name, f"at most {most:,}", value)
    return count


def read_jobs(n_jobs: Any) -> int | None:
    """Validate a number of workers, as joblib counts them."""
    if n_jobs is None:
        return None
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    return int(n_jobs)


def _center(name: str, value: Any) -> float | dict[str, float]:
    if isinstance(value, Mapping | pd.Series):
        return {str(key): read_number(f"{name}[{key!r}]", entry) for key, entry in value.items()}
    return _number("a number or a dict by name", lambda value: True, name, value)


def _groups(name: str, value: Any) -> Any:
    """Labels can be judged only beside the fit. True asks for what the default does."""
    return (None if value else False) if isinstance(value, bool | np.bool_) else value


def _weights(name: str, value: Any) -> tuple[float, ...] | dict[str, float]:
    is_labelled = isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
    if is_labelled or isinstance(value, Mapping):
        return {str(key): _weight(f"{name}[{key!r}]", entry) for key, entry in value.items()}
    if not isinstance(value, list | tuple | range) and np.ndim(value) != 1:
        raise _invalid(name, "a sequence or a dict by label", value)
    return tuple(_weight(f"Each of {name}", entry) for entry in value)


def _rng(name: str, value: Any) -> Any:
    refusal = _invalid(name, "a whole number that is 0 or more, a numpy Generator or None", value)
    if isinstance(value, bool):
        raise refusal
    try:
        np.random.default_rng(value)
    except (TypeError, ValueError) as error:
        raise refusal from error
    return value


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "standardize": partial(read_choice, (False, True, "delta")),
    "prior": partial(read_choice, tuple(PRIORS)),
    "prior_center": _center,
    "fraction": read_positive,
    "groups": _groups,
    "nobs": read_positive,
    "alternative": partial(read_choice, ("complement", "unconstrained", None)),
    "prior_weights": _weights,
    "method": partial(read_choice, ("auto", "sampling")),
    "draws": read_count,
    "rtol": partial(_number, "a number between 0 and 1", lambda value: 0 < value < 1),
    "rng": _rng,
}
