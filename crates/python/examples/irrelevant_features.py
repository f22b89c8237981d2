"""Compares errors with scikit-learn's Gaussian process, on functions that ignore most features.

Both have a squared exponential kernel with a length scale per feature, and fit the noise.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import rhogap

Array = NDArray[np.float64]


def friedman(x: Array) -> Any:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def ishigami(x: Array) -> Any:
    a, b, c = np.pi * (2 * x[:3] - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


# The features in all, the noise over the function's deviation, and the function on the unit cube.
CASES: dict[str, tuple[int, float, Callable[[Array], Any]]] = {
    "A sine, 1 of 8": (8, 0.1, lambda x: np.sin(9 * x[0])),
    "A product, 2 of 6": (6, 0.02, lambda x: np.sin(5 * x[0]) * np.cos(4 * x[1])),
    "A bump, 2 of 16": (16, 0.05, lambda x: np.exp(-8 * ((x[:2] - 0.4) ** 2).sum(axis=0))),
    "Ishigami, 3 of 8": (8, 0.05, ishigami),
    "Friedman 1, 5 of 10": (10, 0.2, friedman),
}


def compare(case: str, rows: int, seed: int) -> Array:
    """A row for rhogap and one for scikit-learn: the RMS error, and the processor's seconds."""
    (features, noise, function), random = CASES[case], np.random.default_rng(seed)
    x, unseen = random.random((rows, features)), random.random((2000, features))
    truth = function(unseen.T)
    y = function(x.T) + random.normal(0, noise * truth.std(), rows)
    kernel = ConstantKernel() * RBF(np.ones(features)) + WhiteKernel(0.1)
    peer, figures = GaussianProcessRegressor(kernel, normalize_y=True), []
    for model in (rhogap.GaussianProcessRegressor(), peer):
        started = time.process_time()
        with warnings.catch_warnings():
            # scikit-learn warns of each length scale that reaches its limit.
            warnings.simplefilter("ignore", ConvergenceWarning)
            errors = model.fit(x, y).predict(unseen) - truth
        figures.append([np.sqrt(np.mean(errors**2)) / truth.std(), time.process_time() - started])
    return np.array(figures)


def main(rows: int, seeds: int) -> None:
    print("| Function | rhogap | scikit-learn | Ratio | Worst seed | Speed-up |")
    print("| --- " * 6 + "|")
    for case in CASES:
        errors, seconds = np.array([compare(case, rows, seed) for seed in range(seeds)]).T
        (ours, theirs), worst = np.median(errors, axis=1), np.max(errors[0] / errors[1])
        figures = [f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.2f}", f"{worst:.2f}"]
        print(f"| {case} | {' | '.join(figures)} | {seconds[1].sum() / seconds[0].sum():.0f}× |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=10)
    main(**vars(parser.parse_args()))
