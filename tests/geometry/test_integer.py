import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactune import _native

# Carries and wrong quotient guesses need digits at the edges, which uniform numbers never have.
DIGITS = st.sampled_from([0, 1, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1]) | st.integers(
    0, 2**64 - 1
)
NUMBERS = st.builds(
    lambda digits, sign: sign * sum(digit << 64 * i for i, digit in enumerate(digits)),
    st.lists(DIGITS, max_size=9),
    st.sampled_from([1, -1]),
)


@settings(max_examples=2000)
@given(NUMBERS, NUMBERS.filter(bool))
@pytest.mark.slow
def test_arithmetic_equals_pythons(a, b):
    toward_zero = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    expected = [a + b, a - b, a * b, toward_zero, math.gcd(a, b), a < b]
    assert _native.integer_arithmetic(a, b) == expected
