"""Puts the test on every statsmodels results object."""

from statsmodels.base.model import LikelihoodModelResults, Results
from statsmodels.base.wrapper import ResultsWrapper

from .api import bayes_order_test
from .models import Estimates
from .quantities.derived import DERIVED_RESULTS, noting_arguments


class BayesOrderTestMixin:
    """Gives a results class the method `bayes_order_test`.

    Importing the package does this for statsmodels. Inherit from it in a results class of
    your own that has named ``params`` and a covariance.
    """

    bayes_order_test = bayes_order_test


# statsmodels' classes cannot take new bases. The wrapper's method sees what only the wrapper
# holds; the inner one serves unwrapped results and tab completion.
for _host in (Results, ResultsWrapper, Estimates, *DERIVED_RESULTS):
    _host.bayes_order_test = bayes_order_test
LikelihoodModelResults.t_test = noting_arguments(LikelihoodModelResults.t_test)
