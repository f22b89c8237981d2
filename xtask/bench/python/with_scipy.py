"""Gaussian processes and nearest neighbours, as one would write them with SciPy.

`kernels` holds the deviation and length scale of f and, if there is an input, of g.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from worker import Work

Array = NDArray[np.float64]

# Points per block of a prediction, so that the covariances stay in cache.
BLOCK = 1000


class Model:
    def __init__(
        self, x: Array, u: Array, y: Array, kernels: Array, noise: float
    ) -> None:
        self.x, self.u, self.kernels = x, u, kernels
        terms = self.covariances(x)
        matrix = next(terms)
        for term, column in zip(terms, u.T):
            term *= column[:, None]
            matrix += term
        matrix.flat[:: len(x) + 1] += noise**2
        self.lower = cholesky(matrix.T, True, overwrite_a=True, check_finite=False)
        self.alpha = cho_solve((self.lower, True), y, check_finite=False)
        misfit = y @ self.alpha + len(y) * np.log(2 * np.pi)
        self.likelihood = -0.5 * misfit - np.log(self.lower.diagonal()).sum()

    def covariances(self, points: Array) -> Iterator[Array]:
        """Of each component at `points` with the targets."""
        squared = cdist(points, self.x, "sqeuclidean")
        for component, (sd, length) in enumerate(self.kernels):
            term = squared * (-0.5 / length**2)
            np.exp(term, out=term)
            term *= sd**2 * (self.u[:, component - 1] if component else 1.0)
            yield term


def factorise(**model: Any) -> Work:
    return lambda: (Model(**model).likelihood,)


def means(points: Array, **model: Any) -> Work:
    gp = Model(**model)
    return lambda: tuple(term @ gp.alpha for term in gp.covariances(points))


def predict(points: Array, **model: Any) -> Work:
    gp = Model(**model)

    def work() -> tuple[Array]:
        out = np.empty((2, len(gp.kernels), len(points)))
        for start in range(0, len(points), BLOCK):
            block = slice(start, start + BLOCK)
            for component, term in enumerate(gp.covariances(points[block])):
                out[0, component, block] = term @ gp.alpha
                solved = solve_triangular(
                    gp.lower, term.T, lower=True, overwrite_b=True, check_finite=False
                )
                explained = np.einsum("ij,ij->j", solved, solved)
                out[1, component, block] = gp.kernels[component, 0] ** 2 - explained
        return (out,)

    return work


def fill_distances(points: Array, queries: Array, m: int) -> Work:
    def work() -> tuple[Array]:
        tree = KDTree(points, balanced_tree=False, compact_nodes=False)
        return (tree.query(queries, [m], workers=-1)[0],)

    return work


def neighbour_filter(pairs: Array, asked: Array, states: int) -> Work:
    """Keeps an action near the data, or else takes that of a linear clone, which is the cheapest."""
    scale = pairs.std(axis=0)
    tree = KDTree(pairs / scale)
    limit = np.quantile(tree.query(pairs[::20] / scale, [6])[0], 0.99)
    lifted = np.column_stack([pairs[:, :states], np.ones(len(pairs))])
    fitted = np.linalg.lstsq(lifted, pairs[:, states:])[0]
    gains, offset = fitted[:-1], fitted[-1]

    def step(pair: Array) -> Array:
        distance = tree.query(pair / scale, 5, distance_upper_bound=limit)[0][-1]
        return pair[states:] if distance <= limit else pair[:states] @ gains + offset

    return lambda: ([step(pair) for pair in asked],)
