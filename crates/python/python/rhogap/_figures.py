"""A report's figures, in a notebook or as numbers."""

from typing import Literal, NamedTuple

from . import _native
from ._arguments import Array
from ._calls import stoppable

Kind = Literal["line", "scatter", "band", "error_bars", "horizontal", "vertical", "contours", "map"]


class Series(NamedTuple):
    """One thing that a panel shows. The arrays that its `kind` doesn't use are empty.

    A line, a scatter and contours have `x` and `y`, with NaN between contours. A band has `x`,
    `low` and `high`, and a rule has one `x` or one `y`. A map has `z`, with a row for each `y`.
    """

    kind: Kind
    label: str
    x: Array
    y: Array
    low: Array
    high: Array
    z: Array


class Panel(NamedTuple):
    """One pair of axes in a report. `section` is the heading that it stands under."""

    section: str
    title: str
    x_label: str
    y_label: str
    series: list[Series]


class Drawing(NamedTuple):
    html: str
    panels: list[Panel]


def drawn(page: _native.Page) -> Drawing:
    html, found = stoppable(page.draw)
    panels = []
    for (section, title, x_label, y_label), layers in found:
        series = [
            Series(kind, label, x, y, low, high, z.reshape(len(y), len(x)) if z.size else z)
            for kind, label, (x, y, low, high, z) in layers
        ]
        panels.append(Panel(section, title, x_label, y_label, series))
    return Drawing(html, panels)


class Shown:
    """Something that a notebook shows as its report."""

    def _drawing(self) -> Drawing | None:
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        drawing = self._drawing()
        return None if drawing is None else drawing.html

    def panels(self) -> list[Panel]:
        """The numbers behind each panel of the report, for your own plots."""
        drawing = self._drawing()
        if drawing is None:
            raise ValueError(
                "there is no report to draw: fit the model first, and draw an answer or a "
                "learned LDM before it is pickled or saved"
            )
        return drawing.panels
