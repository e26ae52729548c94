"""Means over seeds, with their 95% intervals."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def intervals(frame: pd.DataFrame, by: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each group and metric: the `by` columns, `metric`, `mean`, `ci95` and `n`.

    `ci95` is half the width of Student's interval. NaN samples are left out of all three, and one
    sample has no interval.
    """
    samples = frame.melt(list(by), list(metrics), "metric", "sample").astype({"sample": float})
    groups = samples.groupby([*by, "metric"], sort=False, dropna=False, observed=True)["sample"]
    table = groups.agg(mean="mean", ci95="sem", n="count").reset_index()
    if table["ci95"].notna().any():
        from scipy.special import stdtrit

        table["ci95"] *= stdtrit(np.maximum(table["n"] - 1, 1), 0.975)
    return table


def interval_of(samples: ArrayLike) -> tuple[float, float]:
    """The `mean` and `ci95` of one set of samples."""
    row = intervals(pd.DataFrame({"all": 0, "value": samples}), ["all"], ["value"]).iloc[0]
    return row["mean"], row["ci95"]


def interval_text(mean: float, ci95: float) -> str:
    """`0.912 ± 0.034`, to three significant digits of the larger figure."""
    if not math.isfinite(mean):
        return "n/a"
    size = ci95 if ci95 > abs(mean) else abs(mean)
    decimals = min(max(2 - math.floor(math.log10(size)), 0), 6) if size else 0
    return f"{mean:,.{decimals}f}" + ("" if math.isnan(ci95) else f" ± {ci95:,.{decimals}f}")
