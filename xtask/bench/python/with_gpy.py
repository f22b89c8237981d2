"""GPy's exact regression."""

import GPy
import numpy as np
from with_scipy import Array
from worker import Work


def fit(x: Array, u: Array, y: Array) -> Work:
    """k_f + u k_g u′, from GPy's own starting point."""
    states = list(range(x.shape[1]))

    def work() -> tuple[float]:
        linear = GPy.kern.Linear(1, active_dims=[len(states)])
        linear.variances.fix()
        f, g = (GPy.kern.RBF(len(states), active_dims=states) for _ in range(2))
        model = GPy.models.GPRegression(np.hstack([x, u]), y[:, None], f + g * linear)
        model.optimize()
        return (model.log_likelihood(),)

    return work


def predict(
    points: Array, x: Array, u: Array, y: Array, kernels: Array, noise: float
) -> Work:
    [(sd, length)] = kernels
    kernel = GPy.kern.RBF(x.shape[1], sd**2, length)
    model = GPy.models.GPRegression(x, y[:, None], kernel, noise_var=noise**2)
    return lambda: model.predict_noiseless(points)
