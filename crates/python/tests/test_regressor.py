import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import gaussian_process as peer
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from rhogap import GaussianProcessRegressor

GIVEN = {"length_scale": [1.0, 2.0], "signal_sd": 1.5, "noise_sd": 0.1}
POINTS = np.random.default_rng(1).uniform(-2.5, 2.5, (30, 2))


def truth(x):
    return np.column_stack([np.sin(2 * x[:, 0]) * x[:, 1], 50 + 3 * np.cos(x[:, 1])])


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (150, 2))
    return x, truth(x) + random.normal(0, [0.05, 0.2], (150, 2))


@pytest.fixture(scope="module")
def fitted(rows):
    return GaussianProcessRegressor().fit(*rows)


@pytest.mark.filterwarnings("ignore:.*does not inherit", "ignore:Skipping check")
def test_scikit_learns_checks_pass():
    model = GaussianProcessRegressor()
    assert len(estimator_checks.check_estimator(model)) > 50
    estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)


def test_clones_pipelines_and_searches_work(rows):
    model = GaussianProcessRegressor("matern32", period=[None, 7.0])
    assert repr(clone(model)) == "GaussianProcessRegressor(kernel='matern32', period=[None, 7.0])"
    pipeline = make_pipeline(StandardScaler(), GaussianProcessRegressor())
    search = GridSearchCV(pipeline, {"gaussianprocessregressor__noise_floor": [2.0, 0.0]}, cv=3)
    search.fit(*rows)
    assert search.best_index_ == 1 and search.best_score_ > 0.9
    assert search.best_estimator_.predict(POINTS, return_std=True)[1].shape == (30, 2)
    assert "GaussianProcessRegressor" in search._repr_html_()


def test_it_works_without_scikit_learn():
    program = """
import sys
sys.modules["sklearn"] = sys.modules["scipy"] = None
import rhogap
gp = rhogap.GaussianProcessRegressor()
try:
    gp.predict([[0]])
except ValueError:
    print(gp.fit([[x] for x in range(9)], range(9)).score([[0.5], [6.5]], [0.5, 6.5]))
"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) > 0.99


@pytest.mark.parametrize("outputs", [0, [0], [0, 1]])
@pytest.mark.parametrize("kernel", ["se", "matern32", "matern52"])
def test_given_hyperparameters_give_scikit_learns_numbers(rows, kernel, outputs):
    x, y, scales = rows[0], (rows[1] - [0, 50])[:, outputs], GIVEN["length_scale"]
    shape = RBF(scales) if kernel == "se" else Matern(scales, nu=int(kernel[-2]) / 2)
    theirs = peer.GaussianProcessRegressor(1.5**2 * shape, alpha=0.01, optimizer=None).fit(x, y)
    ours = GaussianProcessRegressor(kernel, **GIVEN).fit(x, y)
    for ask in ("return_std", "return_cov"):
        for found, expected in zip(*(m.predict(POINTS, **{ask: True}) for m in (ours, theirs))):
            assert_allclose(found, expected, atol=1e-5, strict=True)
    assert ours.sample_y(POINTS, 3).shape == theirs.sample_y(POINTS, 3).shape
    assert_allclose(
        ours.log_marginal_likelihood_value_, theirs.log_marginal_likelihood_value_, 1e-6
    )
    weights = np.arange(len(x))
    assert_allclose(ours.score(x, y, weights), r2_score(y, ours.predict(x), sample_weight=weights))


def test_each_output_has_its_own_noise_which_deviations_leave_out(fitted):
    assert_allclose(fitted.noise_sd_, [0.05, 0.2], rtol=0.25)
    assert fitted.length_scale_.shape == (2, 2)
    _, sd = fitted.predict(POINTS, return_std=True)
    _, noisy = fitted.predict(POINTS, return_std=True, include_noise=True)
    _, cov = fitted.predict(POINTS, return_cov=True, include_noise=True)
    assert_allclose(noisy, np.hypot(sd, fitted.noise_sd_))
    assert_allclose(np.diagonal(cov).T, noisy**2)


def test_draws_have_the_posteriors_moments(fitted):
    mean, cov = fitted.predict(POINTS, return_cov=True)
    draws, sd = fitted.sample_y(POINTS, 5000), np.sqrt(np.diagonal(cov).T)
    standard = (draws - mean[..., None]) / sd[..., None]
    assert np.abs(standard.mean(axis=-1)).max() < 0.07
    found = np.einsum("aok,bok->abo", standard, standard) / 5000
    assert_allclose(found, cov / sd / sd[:, None], atol=0.09)
    assert np.abs(np.mean(standard[:, 0] * standard[:, 1], axis=-1)).max() < 0.07
    assert_allclose(fitted.sample_y(POINTS, 2), draws[..., :2])
    for state in (1, None, np.random.RandomState(0), np.random.default_rng(0)):
        assert not np.allclose(fitted.sample_y(POINTS, 2, state), draws[..., :2])


def test_the_band_holds_on_its_box_and_refuses_outside(fitted):
    band = fitted.band(-2, [2, 2])
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 2, 60)] * 2), axis=-1).reshape(-1, 2)
    lower, upper = band(grid)
    assert np.all((lower < truth(grid)) & (truth(grid) < upper))
    assert np.all(np.median(upper - lower, axis=0) < 10 * fitted.noise_sd_)
    assert np.all((lower < fitted.predict(grid)) & (fitted.predict(grid) < upper))
    assert "not a proof" in repr(band) and list(band.low) == [-2, -2]
    assert np.all(fitted.band(-2, 2, delta=1e-6).multiplier > band.multiplier)
    with pytest.raises(ValueError, match="column 2 is 2.5.*larger box"):
        band([[0, 2.5]])
    for bad in ({"delta": 1}, {"low": 3}, {"high": [1, 2, 3]}, {"low": -np.inf}):
        with pytest.raises(ValueError):
            fitted.band(**bad)


def test_partial_fit_holds_the_hyperparameters_and_leaves_copies_alone(rows):
    x, y = rows
    model = GaussianProcessRegressor().fit(x[:100], y[:100])
    before, band, scales = copy.copy(model), model.band(-3, 3), model.length_scale_
    expected = before.predict(POINTS), band(POINTS)
    model.partial_fit(x[100:101], y[100:101]).partial_fit(x[101:], y[101:])
    assert_array_equal(model.length_scale_, scales)
    assert_array_equal(before.predict(POINTS), expected[0])
    assert_array_equal(pickle.loads(pickle.dumps(band))(POINTS), expected[1])
    assert np.all(model.predict(x, return_std=True)[1] < before.predict(x, return_std=True)[1])
    for bad in (y[:5, 0], y[:4], np.nan * y[:5]):
        with pytest.raises(ValueError, match="y"):
            model.partial_fit(x[:5], bad)


def test_a_stream_outgrows_its_first_batch(rows):
    model = GaussianProcessRegressor()
    for batch in zip(*(np.split(table, 50) for table in rows)):
        model = pickle.loads(pickle.dumps(model.partial_fit(*batch)))
    assert_allclose(model.noise_sd_, [0.05, 0.2], rtol=0.3)


def test_a_model_on_centres_takes_its_band_from_selected_rows():
    random = np.random.default_rng(0)
    x, unseen = random.random((9000, 3)), random.random((200, 3))
    y, expected = (np.sin(3 * each).prod(axis=1) for each in (x, unseen))
    model = GaussianProcessRegressor("matern52", length_scale=2, signal_sd=1, noise_sd=0.05)
    band = model.fit(x, y + random.normal(0, 0.05, 9000)).band(0, 1)
    lower, upper = band(unseen)
    assert "4096 selected rows" in band.assumptions[-1]
    assert np.all((lower < expected) & (expected < upper) & (upper - lower < 0.5))
    assert np.std(model.predict(unseen) - expected) < 0.01


def test_too_few_rows_give_predictions_but_no_band(rows):
    model = GaussianProcessRegressor().fit(rows[0][:4], rows[1][:4])
    assert np.isfinite(model.predict(POINTS)).all() and "no band" in model._repr_html_()
    with pytest.raises(ValueError, match="4 rows.*no band"):
        model.band()


def test_units_do_not_matter(rows, fitted):
    x, y = rows
    moved = GaussianProcessRegressor().fit(x * [1e-6, 1e4] + [0, 1e6], 1e3 * y + 1e10)
    mean, sd = moved.predict(POINTS * [1e-6, 1e4] + [0, 1e6], return_std=True)
    assert np.all(np.abs((mean - 1e10) - 1e3 * fitted.predict(POINTS)) < 0.2 * sd)


def test_frames_keep_their_names(rows):
    frame = pd.DataFrame(rows[0], columns=["speed", "<feed>"])
    model = GaussianProcessRegressor().fit(frame, rows[1][:, 0])
    band = model.band(frame.min()[::-1], frame.max())
    assert_array_equal(band.low, frame.min())
    with pytest.raises(ValueError, match="same order"):
        band(frame.iloc[:, ::-1])
    assert [panel.x_label for panel in model.panels()] == ["speed", "<feed>"]
    assert "<feed>" not in model._repr_html_()
    assert not hasattr(model.fit(*rows), "feature_names_in_")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"noise_sd": 0.1}, "noise_floor"),
        ({"kernel": "rbf"}, "matern32"),
        ({"kernel": RBF()}, "kernel object"),
        ({"period": 1.0}, "period"),
        ({"restarts": 0}, "restarts"),
        ({"noise_floor": -1}, "noise floor"),
        (dict(GIVEN, length_scale=[1, 2, 3]), "length_scale"),
    ],
)
def test_bad_parameters_are_named_at_the_fit(rows, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        GaussianProcessRegressor(**arguments).fit(*rows)
