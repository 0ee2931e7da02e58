"""The names of the scales on which coefficients lie."""

from typing import Any

from statsmodels.genmod.families import Binomial, NegativeBinomial, Poisson, links

LOG_ODDS, LOG_RATE, LOG_HAZARD, PROBIT = "log odds", "log rate", "log hazard", "probit"

# Subclasses come first: statsmodels derives most links of probabilities from Logit.
LINKS = (
    (links.Identity, None),
    (links.Probit, PROBIT),
    (links.CLogLog, LOG_HAZARD),
    (links.LogLog, "log-log"),
    (links.CDFLink, "latent"),
    (links.Logit, LOG_ODDS),
    (links.Log, "log mean"),
    (links.InversePower, "inverse mean"),
)


def scale_of_link(link: Any) -> str | None:
    """Name the scale of a linear predictor, None if it is the response's."""
    return next((name for kind, name in LINKS if isinstance(link, kind)), "link")


def scale_of_family(res: Any) -> str | None:
    """Name the scale of a model with a family, which says what the mean is."""
    family = res.model.family
    if isinstance(family.link, links.Log) and isinstance(family, Poisson | NegativeBinomial):
        return LOG_RATE
    if isinstance(family.link, links.Log) and isinstance(family, Binomial):
        return "log risk"
    return scale_of_link(family.link)
