import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def people():
    """A synthetic population of 600 in 60 towns, within 3 regions."""
    random = np.random.default_rng(11)
    town = np.sort(np.append(np.arange(60), random.integers(0, 60, 540)))
    region = np.digitize(town, [30, 50])
    size = np.round(random.lognormal(3, 1, 600), 2)
    return pl.DataFrame(
        {
            "id": np.arange(600),
            "region": np.array(["north", "south", "west"])[region],
            "town": town,
            "group": random.choice(["a", "b", "c"], 600),
            "size": size,
            "y": 10 * region
            + random.normal(size=60)[town] * 3
            + random.normal(size=600) * 4
            + size / 9,
        }
    )


@pytest.fixture(
    params=[
        {"n": 60},
        {"n": 60, "replace": True},
        {"n": 70, "method": "systematic"},
        {"n": 60, "strata": "region", "allocation": "equal"},
        {"n": 70, "strata": "region", "method": "systematic"},
        {"n": 60, "strata": "region", "allocation": "neyman", "column": "y"},
        {"n": 90, "size": "size"},
        {"n": 90, "size": "size", "strata": "region", "method": "systematic"},
        {"n": 60, "size": "size", "replace": True},
        {"n": 20, "clusters": "town"},
        {"n": 24, "clusters": "town", "per_cluster": 3, "strata": "region"},
        {"n": 30, "clusters": "town", "per_cluster": 3, "size": "size"},
        {"n": 30, "clusters": "town", "per_cluster": 1},
    ],
    ids=lambda design: "-".join(map(str, design.values())),
)
def design(request):
    return request.param
