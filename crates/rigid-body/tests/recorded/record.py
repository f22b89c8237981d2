"""Records Pinocchio's dynamics for random trees: `pip install pin`, then run this file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio

KINDS = ["revolute", "continuous", "prismatic", "fixed", "revolute"]
random = np.random.default_rng(0)


def numbers(size: float) -> str:
    return " ".join(f"{value:.3f}" for value in random.uniform(-size, size, 3))


def link(index: int) -> str:
    xx, yy, zz = random.uniform(0.05, 0.1, 3).round(3)
    xy, xz, yz = random.uniform(-0.01, 0.01, 3).round(3)
    return (
        f'<link name="l{index}"><inertial><origin xyz="{numbers(0.3)}" rpy="{numbers(3)}"/>'
        f'<mass value="{random.uniform(0.2, 4):.2f}"/>'
        f'<inertia ixx="{xx}" ixy="{xy}" ixz="{xz}" iyy="{yy}" iyz="{yz}" izz="{zz}"/>'
        "</inertial></link>"
    )


def joint(index: int, first_kind: int) -> str:
    parent = index - 1 if random.random() < 0.7 else random.integers(index)
    axis = random.normal(size=3)
    if random.random() < 0.6:
        axis = np.eye(3)[random.integers(3)] * random.choice([-1, 1])
    direction = " ".join(str(entry) for entry in axis / np.linalg.norm(axis))
    return (
        f'<joint name="j{index}" type="{KINDS[(first_kind + index) % len(KINDS)]}">'
        f'<origin xyz="{numbers(0.4)}" rpy="{numbers(3)}"/><axis xyz="{direction}"/>'
        f'<parent link="l{parent}"/><child link="l{index}"/>'
        '<limit lower="-3" upper="3" effort="10" velocity="5"/></joint>'
    )


def case(links: int, first_kind: int) -> dict[str, Any]:
    order = random.permutation(np.arange(1, links + 1))
    parts = [link(k) for k in range(links + 1)] + [joint(k, first_kind) for k in order]
    urdf = f'<robot name="tree">{"".join(parts)}</robot>'
    model = pinocchio.buildModelFromXML(urdf)
    data = model.createData()
    ids = [model.getJointId(f"j{k}") for k in order if model.existJointName(f"j{k}")]
    rows = [model.joints[id].idx_v for id in ids]
    columns = [10 * (id - 1) + entry for id in ids for entry in range(10)]
    angles, v, a = random.uniform(-3, 3, (3, model.nv)).round(3)
    q = pinocchio.integrate(model, pinocchio.neutral(model), angles)
    mass = np.triu(pinocchio.crba(model, data, q))
    regressor = pinocchio.computeJointTorqueRegressor(model, data, q, v, a)
    found = {
        "q": angles[rows],
        "v": v[rows],
        "a": a[rows],
        "torques": pinocchio.rnea(model, data, q, v, a)[rows],
        "mass_matrix": (mass + np.triu(mass, 1).T)[np.ix_(rows, rows)],
        "regressor": regressor.reshape(model.nv, -1)[np.ix_(rows, columns)],
    }
    return {"urdf": urdf} | {
        name: x.round(12).ravel().tolist() for name, x in found.items()
    }


cases = [
    case(links, kind) for kind, links in enumerate([1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 11])
]
lines = "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in cases)
Path(__file__).with_name("pinocchio.jsonl").write_text(lines)
