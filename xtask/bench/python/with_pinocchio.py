"""Pinocchio's dynamics, called from Python."""

import numpy as np
import pinocchio
from with_scipy import Array
from worker import Work


def regressors(urdf: str, motion: Array) -> Work:
    model = pinocchio.buildModelFromXML(urdf)
    data = model.createData()
    rows = [tuple(row) for row in motion.reshape(-1, 3, model.nv)]
    out = np.empty((len(rows), model.nv, 10 * model.nv))

    def work() -> tuple[Array]:
        for index, (q, v, a) in enumerate(rows):
            out[index] = pinocchio.computeJointTorqueRegressor(model, data, q, v, a)
        return (out,)

    return work


def computed_torques(urdf: str, path: Array) -> Work:
    """The barest law: it is handed its reference and its speeds, and has no friction."""
    model = pinocchio.buildModelFromXML(urdf)
    data = model.createData()
    rows = [tuple(np.ascontiguousarray(row.T)) for row in path]
    steps = [(q + 1e-4, v + 1e-2, q, v, a) for q, v, a in rows]
    return lambda: tuple(
        pinocchio.rnea(model, data, q, v, a + 160 * (speed - v) + 6400 * (angle - q))
        for q, v, angle, speed, a in steps
    )
