from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slang_lab.algorithms.common.viterbi import cheapest_path


@given(st.integers(0, 999), st.integers(1, 7), st.booleans())
def test_the_path_is_the_cheapest_of_all(seed, shortest, one_price):
    rng = np.random.default_rng(seed)
    costs, price = rng.normal(size=(6, 3)), rng.uniform(0, 2, None if one_price else 6)

    def total(path):
        if min(len(list(stay)) for _, stay in groupby(path)) < min(shortest, 6):
            return np.inf
        return costs[range(6), path].sum() + (price * (np.diff(path, prepend=path[0]) != 0)).sum()

    best = min(map(total, product(range(3), repeat=6)))
    assert total(cheapest_path(costs, price, shortest)) == pytest.approx(best)
