"""pykdtree's nearest neighbours."""

from pykdtree.kdtree import KDTree
from with_scipy import Array
from worker import Work


def fill_distances(points: Array, queries: Array, m: int) -> Work:
    return lambda: (KDTree(points).query(queries, m)[0].reshape(-1, m)[:, -1],)
