"""How every figure looks, and how it is saved."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import fontTools
import lazy_loader
import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.patheffects import Normal
from matplotlib.text import Text

# Matplotlib's PDF writer imports this slow module to embed fonts, and these figures have none.
with warnings.catch_warnings(action="ignore"):  # That a submodule's parent is loaded at once.
    fontTools.subset = lazy_loader.load("fontTools.subset")

COLUMN_INCHES = 3.5
"""The width of a column in a two-column paper."""

# Okabe and Ito's colours, then some of Paul Tol's muted ones. Markers tell lines apart in grey.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #332288 #44AA99 #777777"
_LOOKS = [
    {"color": colour, "marker": marker}
    for colour, marker in zip(_COLOURS.split(), "os^Dv<*PX>ph", strict=True)
]
_PLACES = {
    name: place
    for names in (
        "aodv marl gpsr olsr dsdv daodv oracle qrouting lookahead direct",
        "sensing sac random - - - search",
    )
    for place, name in enumerate(names.split())
}
SHADES = ["#CC6677", "#332288", "#DDCC77", "#117733", "#88CCEE", "#882255", "#44AA99", "#999933", "#AA4499"]
"""Paul Tol's muted colours, for what is not a protocol."""
GREY = "#DDDDDD"

_STYLE: Any = {
    "figure.dpi": 300,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "pdf.compression": 1,
    "text.parse_math": False,
}


class Chart(NamedTuple):
    """A figure of the report. It is also saved as `figures/NAME.png` and `figures/NAME.pdf`."""

    name: str
    caption: str
    figure: Figure


def looks(protocols: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each protocol's `color` and `marker`. A shipped protocol has the same ones in every report."""
    names = list(protocols)
    taken = {_PLACES[name] for name in names if name in _PLACES}
    free = cycle([look for place, look in enumerate(_LOOKS) if place not in taken])
    return {name: _LOOKS[_PLACES[name]] if name in _PLACES else next(free) for name in names}


@contextmanager
def paper_style() -> Iterator[None]:
    """Figures are made and saved within this, whatever the user's own Matplotlib settings are."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcParams.update(
            {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | _STYLE
        )
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save(figure: Figure, stem: Path) -> None:
    """Writes a PNG and a PDF. The PDF's text is outlines, so no publisher can find fault with its fonts."""
    _lay_out(figure)
    figure.savefig(f"{stem}.png", pil_kwargs={"compress_level": 3})
    for text in figure.findobj(Text):
        text.set_path_effects([Normal()])
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})


def _lay_out(figure: Figure) -> None:
    """Fits the panels under the legend. As the figure's own engine, this would run again for each file."""
    top = min((legend.get_window_extent().y0 for legend in figure.legends), default=figure.bbox.height)
    engine = TightLayoutEngine(pad=0.5, h_pad=1.2, w_pad=1.2, rect=(0, 0, 1, top / figure.bbox.height))
    before = _ticks(figure)
    engine.execute(figure)
    if _ticks(figure) != before:  # A panel of another size may get other ticks, with wider labels.
        engine.execute(figure)


def _ticks(figure: Figure) -> list[list[float]]:
    return [[*panel.get_xticks(), *panel.get_yticks()] for panel in figure.axes]
