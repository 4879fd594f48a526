"""The comparison itself must be able to fail."""

import numpy as np
import pytest
from differential import Case, assert_close, check


@pytest.mark.parametrize(
    "actual",
    [
        np.float32([1.001, np.nan, np.inf]),
        np.float32([1, 0, np.inf]),
        np.float32([np.nan, np.nan, np.inf]),
        np.float32([1, np.nan, 3e38]),
        np.float32([[1, np.nan, np.inf]]),
        np.float64([1, np.nan, np.inf]),
    ],
)
def test_a_difference_is_noticed(actual):
    with pytest.raises(AssertionError):
        assert_close(actual, np.float32([1, np.nan, np.inf]))


def test_the_case_at_fault_is_named():
    x = np.float32([-1, 2])
    with pytest.raises(AssertionError, match=r"1 of 2 cases fail:\nAbs-1"):
        check([Case("Relu", 1, [x]), Case("Abs", 1, [x], expected=[x])])
