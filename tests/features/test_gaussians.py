import numpy as np
import pytest
from scipy.stats import multivariate_normal

from slang_lab.features import gaussians


def sets(seed):
    rng = np.random.default_rng(seed)
    return [
        rng.normal(size=(n, 3)) @ (np.eye(3) + rng.random((3, 3)) / 2) + n / 99 for n in (60, 90)
    ]


def model(rows):
    return multivariate_normal(rows.mean(axis=0), np.cov(rows.T, bias=True), seed=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_divergence_of_all_pairs_agrees_with_sampling(seed):
    p, q = map(model, sets(seed))
    sampled = 0
    for a, b in (p, q), (q, p):
        drawn = a.rvs(50_000)
        sampled += np.mean(a.logpdf(drawn) - b.logpdf(drawn))
    moments = np.array([gaussians.moments(rows) for rows in sets(seed)])
    described = gaussians.described(*gaussians.fitted(moments, floor=0))
    found = gaussians.divergences(described, described)
    assert found == pytest.approx(np.array([[0, sampled], [sampled, 0]]), rel=0.05, abs=1e-9)


def test_constant_rows_are_alike():
    still = gaussians.described(*gaussians.fitted(gaussians.moments(np.full((1, 5, 3), 7.0))))
    assert gaussians.divergences(still, still) == pytest.approx(0, abs=1e-6)
