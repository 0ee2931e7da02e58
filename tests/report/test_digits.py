import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statsmodels_hyptest.report.digits import (
    format_error,
    format_log,
    format_probability,
    format_setting,
    format_share,
)

LOG_10 = math.log(10)


@pytest.mark.parametrize(
    ("log", "error", "text"),
    [
        (math.log(6.28318), 0, "6.283"),
        (math.log(6.28318), 0.001, "6.28"),
        (math.log(6.28318), 0.005, "6.3"),
        (math.log(6.28318), 0.1, "6"),
        (math.log(6.28318), 0.5, "~6"),
        (math.log(241.37), 0.002, "241"),
        (math.log(0.0123456), 0, "0.01235"),
        (math.log(9.99996), 0, "10.00"),
        (math.log(99996), 0, "1e+05"),
        (math.log(1.5e-5), 0.01, "1.5e-05"),
        (-400 * LOG_10, 0.05, "1e-400"),
        (400 * LOG_10, 0.05, "1e+400"),
        (400 * LOG_10 + math.log(2.5), 0, "2.500e+400"),
        (math.nan, 0, "n/a"),
    ],
)
def test_a_number_has_the_digits_that_its_error_supports(log, error, text):
    assert format_log(log, error) == text


@given(st.floats(-5000, 5000), st.floats(0, 0.1))
def test_a_printed_number_is_the_value_rounded_to_no_finer_than_its_error(log, error):
    printed, value = Decimal(format_log(log, error)), Decimal(log).exp()
    assert abs(printed / value - 1) <= max(5.001 * error, 5.001e-4)
    if printed < 10 or printed >= 10_000:
        assert Decimal(1).scaleb(printed.as_tuple().exponent) >= value * Decimal(0.999 * error)


@pytest.mark.parametrize(
    ("log", "error", "text"),
    [
        (-1e-60, 0, ">0.9999"),
        (0.0, 0, ">0.9999"),
        (math.log(0.9999), 0, "0.9999"),
        (math.log(0.9999), 2e-4, ">0.999"),
        (math.log(0.97), 0.03, ">0.9"),
        (math.log(0.9781), 3e-4, "0.978"),
        (-400 * LOG_10, 0.05, "1e-400"),
    ],
)
def test_a_probability_near_one_is_printed_as_a_bound(log, error, text):
    assert format_probability(log, error) == text


@given(st.floats(-2, 0), st.floats(0, 0.05))
def test_no_probability_prints_as_one(log, error):
    assert float(format_probability(log, error).lstrip(">")) < 1


def test_shares_errors_and_settings():
    shares = [(0, 0), (1, 0), (0.12345, 0), (0.12345, 0.004), (0.999, 0.004)]
    assert [format_share(*s) for s in shares] == ["<0.001", ">0.999", "0.123", "0.12", ">0.99"]
    errors = [0, 1e-13, 3.2e-6, 0.00347, 0.12, math.inf]
    assert list(map(format_error, errors)) == ["exact", "exact", "3e-06", "0.0035", "0.12", "n/a"]
    assert list(map(format_setting, [51.0, 1234567, 0.25, -0.0])) == ["51", "1234567", "0.25", "0"]
