import pytest

import statsmodels_hyptest as ht


def assert_right_or_refused(res, text, expected, cause, **options):
    """A test gives the expected posterior probability, or a refusal that names the cause."""
    try:
        found = ht.bayes_order_test(res, text, **options).fit["H1"]
    except ht.ModelError as error:
        found = str(error)
    assert cause in found if isinstance(found, str) else found == pytest.approx(expected)
