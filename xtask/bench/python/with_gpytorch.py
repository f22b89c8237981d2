"""GPyTorch's exact regression, in double precision and with Cholesky solves."""

import gpytorch
import torch
from with_scipy import Array
from worker import Work

# Points per call. GPyTorch forms the covariance between all of a call's points.
BLOCK = 500


class Model(gpytorch.models.ExactGP):
    def __init__(self, x: Array, y: Array) -> None:
        likelihood = gpytorch.likelihoods.GaussianLikelihood()
        super().__init__(torch.from_numpy(x), torch.from_numpy(y), likelihood)
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        mean = x.new_zeros(len(x))
        return gpytorch.distributions.MultivariateNormal(mean, self.kernel(x))


def predict(
    points: Array, x: Array, u: Array, y: Array, kernels: Array, noise: float
) -> Work:
    [(sd, length)] = torch.from_numpy(kernels)
    model = Model(x, y).double()
    model.kernel.outputscale = sd**2
    model.kernel.base_kernel.lengthscale = length
    model.likelihood.noise = torch.tensor(noise**2, dtype=torch.float64)
    model.eval()

    def work() -> tuple[Array, Array]:
        # `fast_pred_var` keeps the factor between calls. Below the Cholesky limit it is exact.
        with (
            torch.no_grad(),
            gpytorch.settings.max_cholesky_size(len(x) + 1),
            gpytorch.settings.fast_pred_var(),
        ):
            posteriors = map(model, torch.from_numpy(points).split(BLOCK))
            means, variances = zip(*((p.mean, p.variance) for p in posteriors))
            return torch.cat(means).numpy(), torch.cat(variances).numpy()

    return work


def sparse(
    x: Array,
    y: Array,
    points: Array,
    lengths: Array,
    sd: float,
    noise: float,
    size: int,
) -> Work:
    """SGPR's means and variances on `size` of the rows, with given hyperparameters."""

    def work() -> tuple[Array]:
        model = Model(x / lengths, y).double()
        model.kernel.outputscale = torch.tensor(sd**2, dtype=torch.float64)
        model.kernel.base_kernel.lengthscale = 1.0
        model.likelihood.noise = torch.tensor(noise**2, dtype=torch.float64)
        centres = torch.from_numpy(x[:size] / lengths)
        model.kernel = gpytorch.kernels.InducingPointKernel(
            model.kernel, centres, model.likelihood
        )
        model.eval()
        with torch.no_grad(), gpytorch.settings.max_cholesky_size(size + 1):
            posterior = model(torch.from_numpy(points / lengths))
            return (torch.cat([posterior.mean, posterior.variance]).numpy(),)

    return work
