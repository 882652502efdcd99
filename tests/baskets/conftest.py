from collections import Counter
from itertools import combinations

import numpy as np
import pytest


@pytest.fixture(scope="session")
def subsets():
    def proper(items):
        return (part for size in range(1, len(items)) for part in combinations(items, size))

    return proper


@pytest.fixture(scope="session")
def brute_force(subsets):
    """Counts every set that any basket holds."""

    def count(baskets):
        counts = Counter()
        for basket, times in Counter(tuple(sorted(set(basket))) for basket in baskets).items():
            for part in [*subsets(basket), basket] if basket else []:
                counts[part] += times
        return counts

    return count


@pytest.fixture(scope="session")
def drawn():
    """Sparse or dense, few or many, with repeated baskets and items in every one."""

    def draw(seed):
        random = np.random.default_rng(seed)
        rows, items = random.choice([3, 20, 150, 700, 2500]), random.choice([4, 9, 40, 300])
        chances = random.dirichlet(np.ones(items)) * random.uniform(1, 9 if items < 10 else 4)
        held = random.random((rows, items)) < chances
        held[:, 1] |= held[:, 0] & (seed % 3 == 0)
        held[:, 2] |= seed % 5 == 0
        held[0, 0] = True
        if seed % 4 == 0:
            held = held[np.minimum(random.geometric(8 / (rows + 8), rows), rows) - 1]
        label = [int, "i{:03}".format, lambda item: int(item) * 10**10 - 5][seed % 7 % 3]
        return [[label(item) for item in np.flatnonzero(row)[:9]] for row in held], random

    return draw
