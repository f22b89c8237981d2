"""Plain regression, as a scikit-learn estimator."""

from __future__ import annotations

import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as take
from . import _native
from ._arguments import Array, Periods
from ._bands import Bounds, BoxBand
from ._calls import interruptible, stoppable
from ._estimator import Estimator, RandomState, features, not_fitted, seed, targets
from ._figures import Drawing, Shown, drawn


class GaussianProcessRegressor(Estimator, Shown):
    """Gaussian process regression, with a band that holds on a whole box at once.

    It is a scikit-learn estimator, and doesn't need scikit-learn. Each output gets its own noise,
    and a length scale for each of up to 16 features. Neither `X` nor `y` needs scaling.

    Args:
        kernel: How smooth the function is.
        length_scale: One for all the features, or one for each. Give it with `signal_sd` and
            `noise_sd`, or not at all. With them nothing is fitted, and the prior has a zero mean.
        signal_sd: The kernel's standard deviation.
        noise_sd: The standard deviation of the noise on `y`.
        noise_floor: The least deviation that a fit may give the noise.
        period: For each feature, its period or None.
        restarts: How many starting points the search has.
        random_state: Fixes them.

    Attributes:
        length_scale_: Each feature's length scale. One that doesn't matter gets a long one.
        signal_sd_: The kernel's deviation. With several outputs, this has an axis for them, as do
            `length_scale_` and `noise_sd_`.
        noise_sd_: The noise's deviation.
        log_marginal_likelihood_value_: log p(y), summed over the outputs.
        n_features_in_: The number of features.
        n_outputs_: The number of outputs.
        feature_names_in_: The columns, if `X` was a data frame. Later frames must have the same.
    """

    def __init__(
        self,
        kernel: Literal["se", "matern32", "matern52"] = "se",
        *,
        length_scale: ArrayLike | None = None,
        signal_sd: float | None = None,
        noise_sd: float | None = None,
        noise_floor: float = 0.0,
        period: Periods = None,
        restarts: int = 4,
        random_state: RandomState = 0,
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_sd = signal_sd
        self.noise_sd = noise_sd
        self.noise_floor = noise_floor
        self.period = period
        self.restarts = restarts
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> GaussianProcessRegressor:
        """Fits rows of features. `y` is a vector, or has a column for each output."""
        return self._fit(X, y, refits=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> GaussianProcessRegressor:
        """Conditions on more rows. After `fit`, the hyperparameters are held.

        A model that was begun by this method is fitted again each time its rows have doubled,
        since its first batch may be small. On an error the model stays as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self._fit(X, y, refits=True)
        rows = self._points(X), self._targets(y)
        return self._adopt(stoppable(lambda stop: self._fitted.with_rows(*rows, stop)))

    def predict(
        self,
        X: ArrayLike,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        include_noise: bool = False,
    ) -> Any:
        """The posterior mean at each row, and perhaps its deviations or its covariance matrix.

        Those are of the function, without the noise. With `include_noise` they are of a new
        measurement. Several outputs add a last axis to each array.
        """
        if return_std and return_cov:
            raise ValueError("give at most one of `return_std` and `return_cov`")
        at = self._points(X)
        mean = self._shaped(interruptible(lambda: self._fitted.predict(at), at.size), len(at))
        if not (return_std or return_cov):
            return mean
        job = (at, bool(return_cov), bool(include_noise))
        spread = interruptible(lambda: self._fitted.spread(*job), len(at) ** 2)
        if return_cov:
            matrices = spread.reshape(self.n_outputs_, -1).T
            return mean, self._shaped(matrices, len(at), len(at))
        return mean, self._shaped(spread, len(at))

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: RandomState = 0) -> Array:
        """Joint draws of the function at the rows, without noise. The last axis holds the draws."""
        at, count = self._points(X), take.whole("n_samples", n_samples)
        job = (at, count, seed(random_state))
        draws = stoppable(lambda stop: self._fitted.draw(*job, stop))
        return np.moveaxis(self._shaped(draws, count, len(at)), 0, -1)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the outputs."""
        job = (self._points(X), self._targets(y), take.numbers("sample_weight", sample_weight))
        return interruptible(lambda: self._fitted.score(*job), job[0].size)

    def band(
        self, low: ArrayLike | None = None, high: ArrayLike | None = None, *, delta: float = 0.01
    ) -> Band:
        """Bounds on the function, without its noise, at every point from `low` to `high` at once.

        Each end is a number, or one for each feature. By default the box is the one that the
        rows span. The bounds fail anywhere, for any output, with probability at most `delta`.
        """
        if not self.__sklearn_is_fitted__():
            raise not_fitted()
        low, high = (take.by_name("the box", end, self._names or None) for end in (low, high))
        return Band(copy.copy(self), low, high, delta)

    def _fit(self, X: ArrayLike, y: ArrayLike, refits: bool) -> GaussianProcessRegressor:
        known = [own is not None for own in (self.signal_sd, self.length_scale, self.noise_sd)]
        if any(known) != all(known):
            raise ValueError(
                "give all of length_scale, signal_sd and noise_sd, or none. For a noise that is "
                "known while the rest is fitted, give noise_floor"
            )
        if not isinstance(self.kernel, str):
            raise TypeError('kernel: give "se", "matern32" or "matern52", not a kernel object')
        given = (self.signal_sd, take.numbers("length_scale", self.length_scale), self.noise_sd)
        choices = {
            "kernel": self.kernel,
            "period": take.periods(self.period),
            "given": given if all(known) else None,
            "noise_floor": self.noise_floor,
            "restarts": take.whole("restarts", self.restarts),
            "seed": seed(self.random_state),
            "refits": refits,
        }
        rows = features(X), targets(y)
        self._adopt(stoppable(lambda stop: _native.Regressor.fit(*rows, choices, stop)))
        self._remember_columns(X, rows[0].shape[1])
        return self

    def _adopt(self, fitted: _native.Regressor) -> GaussianProcessRegressor:
        outputs, self.log_marginal_likelihood_value_ = fitted.describe()
        self._fitted, self.n_outputs_ = fitted, len(outputs)
        values = (np.array(own if len(outputs) > 1 else own[0])[()] for own in zip(*outputs))
        self.signal_sd_, self.length_scale_, self.noise_sd_ = values
        return self

    def _targets(self, y: ArrayLike) -> Array:
        table = targets(y)
        if table.shape[1] != self.n_outputs_:
            raise ValueError(f"y: expected {self.n_outputs_} outputs, not {table.shape[1]}")
        return table

    def _shaped(self, values: Array, *axes: int) -> Array:
        return values.reshape(axes if self.n_outputs_ == 1 else (*axes, self.n_outputs_))

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", []))

    def _drawing(self) -> Drawing | None:
        return drawn(self._fitted.page(self._names)) if self.__sklearn_is_fitted__() else None


class Band(BoxBand):
    """Bounds on a regressor's function. Use `GaussianProcessRegressor.band`."""

    def __init__(
        self,
        gp: GaussianProcessRegressor,
        low: ArrayLike | None,
        high: ArrayLike | None,
        delta: float,
    ) -> None:
        self._gp = gp
        super().__init__(low, high, delta)

    def _source(self) -> _native.Regressor:
        return self._gp._fitted

    def __call__(self, X: ArrayLike) -> Bounds:
        """The bounds at each row, shaped as the predictions are."""
        at = self._gp._points(X)
        return self._bounds(at, np.empty(0), lambda end: self._gp._shaped(end, len(at)))
