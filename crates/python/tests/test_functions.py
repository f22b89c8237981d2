import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap

GRID = np.stack(np.meshgrid(*[np.linspace(-1.4, 1.4, 12)] * 2), axis=-1)


def drift(x):
    return -9 * np.sin(x[..., 0]) - x[..., 1]


@pytest.fixture(scope="module", params=[0, 2048])
def offset(request):
    """A pendulum whose input is logged about this number, and its model."""
    random = np.random.default_rng(0)
    x, u = random.uniform(-1.5, 1.5, (400, 2)), random.uniform(-2, 2, 400)
    y = drift(x) + 4 * u + random.normal(0, 0.05, 400)
    gp = rhogap.ControlAffineGP().fit(x, u + request.param, y)
    assert any(gp.summary["input_origins"]) == bool(request.param)
    return request.param, gp


def test_the_response_is_the_sum_of_the_parts(offset):
    origin, gp = offset
    u = origin + GRID[..., 0]
    found, p = gp.predict_response(GRID, u), gp.predict(GRID)
    assert_allclose(found.mean, drift(GRID) + 4 * (u - origin), atol=0.1)
    assert_allclose(found.mean, p.mean_f + p.mean_g * u, atol=1e-3)
    assert_allclose(found.sd**2, p.sd_f**2 + 2 * u * p.cov_fg + (u * p.sd_g) ** 2, rtol=1e-2)
    assert isinstance(gp.predict_response([0, 0], origin).sd, float)
    assert gp.predict_response(GRID[0], np.full((12, 1), origin)).mean.shape == (12,)
    assert gp.predict_response([0, 0], origin + np.arange(3)).mean.shape == (3,)


def test_draws_are_smooth_and_have_the_responses_spread(offset):
    origin, gp = offset
    f, g = gp.sample(GRID, 2000)
    sums, expected = f + g * (origin + 1), gp.predict_response(GRID, origin + 1)
    assert np.all(np.abs(sums.mean(axis=0) - expected.mean) < 0.1 * expected.sd)
    assert_allclose(sums.std(axis=0), expected.sd, rtol=0.08)
    f, g = gp.sample([[0.3, 0.2], [0.301, 0.2]], 200, seed=1)
    steps = np.diff(f + g * origin)
    assert steps.std() < 0.05 * gp.predict_response([0.3, 0.2], origin).sd


def test_the_band_holds_the_plant_for_any_input(offset):
    origin, gp = offset
    band = gp.band(-1.5, 1.5)
    for truth, (lower, upper) in [
        *((drift(GRID) + 4 * u, band(GRID, origin + u)) for u in (-20, 0, 1)),
        (drift(GRID) - 4 * origin, band.f(GRID)),
        (4, band.g(GRID)),
    ]:
        assert lower.shape == (12, 12) and np.all((lower < truth) & (truth < upper))
    assert np.max(np.diff(band(GRID, origin), axis=0)) < 1
    with pytest.raises(ValueError, match="larger box"):
        band([2, 0], origin)


def test_a_band_keeps_its_model(pendulum):
    gp = copy.copy(pendulum)
    band = gp.band()
    before = band([0, 0], 1)
    gp.add([0, 0], 1, 5)
    assert_array_equal(band([0, 0], 1), before)
    assert_allclose(pickle.loads(pickle.dumps(band))([0, 0], 1), before)


def test_several_chains_and_inputs_get_axes():
    random = np.random.default_rng(0)
    x, u = random.uniform(-1, 1, (2, 200, 2))
    gains = np.array([[2, 0.5], [-1, 3]])
    gp = rhogap.ControlAffineGP().fit(x, u, -x + u @ gains.T + random.normal(0, 0.01, x.shape))
    assert_allclose(gp.predict_response(x[:5], u[0]).mean, gains @ u[0] - x[:5], atol=0.02)
    f, g = gp.sample(x[:5], 3)
    assert_allclose(f, np.broadcast_to(-x[:5], (3, 5, 2)), atol=0.03)
    assert_allclose(g, np.broadcast_to(gains, (3, 5, 2, 2)), atol=0.03)
    lower, upper = gp.band().g(x[:5])
    assert np.all((lower < gains) & (gains < upper) & (upper - lower < 0.3))
