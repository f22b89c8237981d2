"""From whatever users pass to what the native half takes."""

import operator
import os
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Path = str | os.PathLike[str]
Texts = str | Iterable[str]
Formulas = str | float | Iterable[Any]
Periods = float | Iterable[float | None] | None
Span = tuple[float | None, float | None] | None

DOUBLE = np.dtype(np.float64)


def floats(name: str, values: ArrayLike) -> Array:
    """An aligned array of doubles in C order. It is a copy only if it has to be."""
    if type(values) is np.ndarray and values.dtype is DOUBLE:
        flags = values.flags
        if flags.c_contiguous and flags.aligned:
            return values
    try:
        array = np.asarray(values)
        if is_masked(values, array.ndim):
            raise ValueError("some values are masked; fill them or drop their rows")
        if array.dtype.kind == "O":
            for kind in set(map(type, array.flat)):
                if kind is np.timedelta64 or not issubclass(kind, Real | Decimal | np.bool_):
                    raise ValueError(f"expected real numbers, not {kind.__name__}")
        elif array.dtype.kind not in "biuf":
            raise ValueError(f"expected real numbers, not {array.dtype}")
        return np.require(array, DOUBLE, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name}: {error}") from None


def is_masked(values: object, axes: int) -> bool:
    """NumPy drops the masks of arrays that stand in a list."""
    if isinstance(values, list | tuple):
        return axes > 1 and any(is_masked(part, axes - 1) for part in values)
    return isinstance(values, np.ma.MaskedArray) and bool(np.ma.is_masked(values))


def seconds(name: str, values: ArrayLike) -> Array | None:
    """Dates and durations as seconds after the first, or None for anything else."""
    array = np.asarray(values)
    if array.size == 0 or is_masked(values, array.ndim):
        return None
    first = array.flat[0]
    if array.dtype.kind in "Mm":
        return floats(name, (array - first) / np.timedelta64(1, "s"))
    for kind in (datetime, timedelta):
        if isinstance(first, kind) and all(isinstance(each, kind) for each in array.flat):
            return floats(name, [(each - first).total_seconds() for each in array.flat])
    return None


def numeric_columns(frame: Any) -> list[tuple[str, Array]]:
    """The columns of a data frame or a mapping that hold numbers. Dates become seconds."""
    found = []
    for name in frame:
        elapsed, values = seconds(str(name), frame[name]), np.asarray(frame[name])
        if elapsed is not None or values.dtype.kind in "biuf":
            column = floats(str(name), frame[name]) if elapsed is None else elapsed
            found.append((str(name), column))
    return found


def labels(values: object) -> list[str] | None:
    """The names along the last axis of a data frame, or of one of its rows, if they are distinct."""
    found = getattr(values, "columns", None)
    if found is None:
        found = getattr(values, "index", None)
    if not isinstance(found, Iterable) or not all(isinstance(label, str) for label in found):
        return None
    names = list(found)
    return names if len(set(names)) == len(names) else None


def column_names(values: object) -> list[str] | None:
    return labels(values) if hasattr(values, "columns") else None


def by_name(name: str, values: Any, names: Sequence[str] | None) -> Any:
    """A data frame's columns called `names`, in that order. Anything else stays as it is."""
    given = None if names is None else labels(values)
    if names is None or given is None:
        return values
    if set(names) <= set(given):
        return values[list(names)]
    if any(label in names and [label] != names[at : at + 1] for at, label in enumerate(given)):
        raise ValueError(f"{name}: expected the columns {list(names)}, not {given}")
    return values


def span(values: Span) -> tuple[float | None, float | None]:
    start, end = (None, None) if values is None else values
    return start, end


def table(name: str, values: ArrayLike) -> Array:
    """Rows and columns. A vector is one column."""
    array = floats(name, values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name}: expected rows and columns, not the shape {array.shape}")
    return array[:, None] if array.ndim == 1 else array


def tables(**named: ArrayLike) -> list[Array]:
    """Tables that must have the same number of rows."""
    arrays = [table(name, values) for name, values in named.items()]
    if len({len(array) for array in arrays}) > 1:
        lengths = ", ".join(f"{name} has {len(a)}" for name, a in zip(named, arrays))
        raise ValueError(f"the numbers of rows differ: {lengths}")
    return arrays


def points(name: str, values: ArrayLike, width: int) -> Array:
    """An array whose last axis is `width` long. A vector of 1-wide points may omit it."""
    array = floats(name, values)
    if width == 1 and array.ndim < 2:
        return array[..., None]
    if array.ndim == 0 or array.shape[-1] != width:
        raise ValueError(
            f"{name}: the last axis must be {width} long, but the shape is {array.shape}"
        )
    return array


def numbers(name: str, values: ArrayLike | None) -> list[float]:
    """A list, from one number, several or none."""
    if isinstance(values, float):
        return [values]
    return [] if values is None else floats(name, values).ravel().tolist()


def whole(name: str, value: int, bits: int = 31) -> int:
    number = operator.index(value)
    if not 0 <= number < 1 << bits:
        raise ValueError(f"{name}: expected from 0 to 2**{bits} - 1, not {number}")
    return number


def formulas(values: Formulas | None) -> list[str]:
    """Row by row, from numbers and text."""
    if values is None:
        return []
    entries = np.asarray(values, dtype=object).ravel()
    return [entry if isinstance(entry, str) else repr(float(entry)) for entry in entries]


def texts(values: Texts) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def periods(values: Periods) -> list[float | None]:
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) else [values]


def paths(values: Path | Iterable[Path]) -> list[Path]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def readable(path: Path) -> Path:
    """Raises the `OSError` of a file that can't be opened."""
    with open(os.fspath(path), "rb"):
        return path
