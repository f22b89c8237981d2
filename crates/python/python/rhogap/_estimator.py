"""scikit-learn's conventions for a regressor, without scikit-learn.

Its checks look for certain phrases in errors, so some messages here have them.
"""

import importlib
import inspect
import sys
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as take
from ._arguments import Array

RandomState = int | np.random.RandomState | np.random.Generator | None
Self = TypeVar("Self", bound="Estimator")


def dense(name: str, values: Any) -> Array:
    if hasattr(values, "nnz"):
        raise TypeError(f"{name}: sparse input is not supported; use `{name}.toarray()`")
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name}: Complex data not supported")
    is_mixed = array.dtype.kind == "O" and not take.is_masked(values, array.ndim)
    return take.floats(name, array.astype(float) if is_mixed else values)


def features(X: ArrayLike) -> Array:
    table = dense("X", X)
    if table.ndim != 2:
        raise ValueError(
            f"X: expected rows and columns, not the shape {table.shape}. Reshape your data: "
            "X.reshape(-1, 1) is one feature, and X.reshape(1, -1) is one row"
        )
    if table.shape[1] == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def targets(y: ArrayLike | None) -> Array:
    if y is None:
        raise ValueError("a regressor requires y to be passed, but the target y is None")
    return take.table("y", dense("y", y))


def seed(random_state: RandomState) -> int:
    if isinstance(random_state, Integral):
        return take.whole("random_state", int(random_state), 64)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return int(np.random.default_rng(random_state).integers(2**63))


def not_fitted() -> Exception:
    """Only a program that has loaded scikit-learn can be waiting for its exception."""
    kind: type[Exception] = ValueError
    if sys.modules.get("sklearn") is not None:
        kind = importlib.import_module("sklearn.exceptions").NotFittedError
    return kind("the model has no data yet: fit it first")


def mismatch(fitted: list[str], given: list[str]) -> str:
    lines = ["The feature names should match those that were passed during fit."]
    for heading, names in [
        ("Feature names unseen at fit time:", set(given) - set(fitted)),
        ("Feature names seen at fit time, yet now missing:", set(fitted) - set(given)),
    ]:
        lines += [heading, *(f"- {name}" for name in sorted(names))] if names else []
    order = ["Feature names must be in the same order as they were in fit."]
    return "\n".join([*lines, *(order if len(lines) == 1 else []), ""])


class Estimator:
    """The constructor's arguments are the parameters, and are kept as they were given."""

    # What scikit-learn read before 1.6.
    _estimator_type = "regressor"
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: own.default for name, own in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: Self, **params: Any) -> Self:  # noqa: PYI019 (3.10 has no typing.Self)
        """Changes the constructor's arguments, for the next `fit`."""
        known = list(self._defaults())
        for name in params:
            if name not in known:
                raise ValueError(f"Invalid parameter {name!r}: give one of {', '.join(known)}")
        vars(self).update(params)
        return self

    def _remember_columns(self, X: ArrayLike, width: int) -> None:
        self.n_features_in_, names = width, take.column_names(X)
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, object)

    def _points(self, X: ArrayLike) -> Array:
        """Rows with the features that were fitted."""
        if not self.__sklearn_is_fitted__():
            raise not_fitted()
        fitted, given = list(getattr(self, "feature_names_in_", [])), take.column_names(X)
        if fitted and given is not None and given != fitted:
            raise ValueError(mismatch(fitted, given))
        table = features(X)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return table

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(
            estimator_type="regressor",
            target_tags=utils.TargetTags(required=True, multi_output=True),
            regressor_tags=utils.RegressorTags(),
        )

    def __repr__(self) -> str:
        defaults, given = self._defaults(), self.get_params().items()
        changed = (f"{name}={own!r}" for name, own in given if repr(own) != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"
