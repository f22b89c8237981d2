"""scikit-learn's Gaussian process regressor."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from with_scipy import Array
from worker import Work

# The length scale of each irrelevant feature ends at its bound, as it should.
warnings.simplefilter("ignore", ConvergenceWarning)


def fit(x: Array, u: Array, y: Array) -> Work:
    """One kernel, from scikit-learn's own starting point."""
    model = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel())
    return lambda: (model.fit(x, y).log_marginal_likelihood_value_,)


def predict(
    points: Array, x: Array, u: Array, y: Array, kernels: Array, noise: float
) -> Work:
    [(sd, length)] = kernels
    kernel = ConstantKernel(sd**2) * RBF(length)
    model = GaussianProcessRegressor(kernel, alpha=noise**2, optimizer=None).fit(x, y)

    def work() -> tuple[Array, Array]:
        mean, deviation = model.predict(points, return_std=True)
        return mean, deviation**2

    return work


def fit_each(x: Array, y: Array, points: Array) -> Work:
    """With a length scale per feature. The answer is the log likelihood, and then the means."""
    kernel = ConstantKernel() * RBF([1.0] * x.shape[1]) + WhiteKernel()
    model = GaussianProcessRegressor(kernel)
    # One prediction costs far less than one step of the fit.
    return lambda: (
        model.fit(x, y).log_marginal_likelihood_value_,
        model.predict(points),
    )
