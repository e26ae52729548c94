"""Learning curves as a table and a figure."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from netsim.learning import Curve

TABLE, FIGURE = "curve.csv", "curve.png"


def write_curve(curve: Curve, folder: Path) -> None:
    """Writes `curve.csv`, and `curve.png` with a panel for each figure against CPU time."""
    table = pd.DataFrame(curve)
    table.to_csv(folder / TABLE, index=False)
    names = table.columns.drop(["steps", "cpu_s"])
    figure = Figure(figsize=(6, 0.5 + 1.7 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, names, strict=True):
        panel.plot(table["cpu_s"], table[name], marker=".")
        panel.set_ylabel(name)
        panel.grid(alpha=0.3)
    panels[-1].set_xlabel("CPU seconds of training")
    figure.savefig(folder / FIGURE, dpi=120)
