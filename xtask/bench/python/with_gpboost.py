"""GPBoost's Vecchia approximation."""

import gpboost
import numpy as np
from with_scipy import Array
from worker import Work


def vecchia(
    x: Array,
    y: Array,
    points: Array,
    lengths: Array,
    sd: float,
    noise: float,
    size: int,
) -> Work:
    """Means and variances from the `size` nearest rows, with given hyperparameters."""

    def work() -> tuple[Array]:
        # The rows' own neighbours serve only a fit, and finding more of them takes minutes.
        model = gpboost.GPModel(
            gp_coords=x / lengths,
            cov_function="gaussian",
            gp_approx="vecchia",
            num_neighbors=1,
        )
        model.set_prediction_data(num_neighbors_pred=size)
        # Its kernel is exp(−(d/range)²).
        found = model.predict(
            y=y,
            gp_coords_pred=points / lengths,
            cov_pars=np.array([noise**2, sd**2, np.sqrt(2)]),
            predict_var=True,
        )
        return (found["mu"],)

    return work
