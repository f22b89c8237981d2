"""From a measured log to a certified tracking bound."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._api import *
else:
    # Names load on first use, so that the command starts without importing NumPy.

    def __getattr__(name: str) -> Any:
        if name in ("__all__", "__version__") or not name.startswith("_"):
            names = vars(importlib.import_module("._api", __name__))
            if name in names:
                return globals().setdefault(name, names[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
