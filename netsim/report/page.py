"""Putting `report.html` together."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..analysis.summary import comparison_table, difference_table, leaderboard_table
from ..analysis.words import title_of
from ..results.folder import FIGURE_LIST, FIGURES, REPORT, clear_report, scratch
from ..results.results import Results
from .charts import protocol_looks
from .replay import replay_data
from .style import Chart, paper_style, save

_MOST_ROWS = 500


class Content(Protocol):
    """What a kind of scenario adds to a report: the module of this package that is named after the kind."""

    def charts(self, results: Results) -> Iterable[Chart]: ...

    def assumptions(self, results: Results) -> Iterable[str]: ...


def write_report(results: Results) -> Path:
    """Writes `report.html` and `figures/` into the result folder, and returns the page's path."""
    content = cast(Content, import_module(f".{results.kind}", __package__))
    with scratch(results.folder) as name, paper_style():
        draft = Path(name)
        figures = [_saved(chart, draft) for chart in (content.charts(results) if len(results.runs) else ())]
        templates = Environment(
            loader=PackageLoader("netsim.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
        page = templates.get_template(REPORT).render(
            results=results,
            comparison=comparison_table(results),
            leaderboard=leaderboard_table(results),
            differences=difference_table(results),
            most_rows=_MOST_ROWS,
            looks=protocol_looks(results),
            title_of=title_of,
            figures=figures,
            assumptions=[*content.assumptions(results), *_common_assumptions(results)],
            settings=_settings(results),
            replay=replay_data(results) if "hops" in results.tables else None,
        )
        clear_report(results.folder)
        _move_figures(draft, results.folder / FIGURES)
        (draft / REPORT).write_text(page, encoding="utf-8", errors="replace")
        return (draft / REPORT).replace(results.folder / REPORT)


def _saved(chart: Chart, folder: Path) -> dict[str, Any]:
    save(chart.figure, folder / chart.name)
    png = base64.b64encode((folder / f"{chart.name}.png").read_bytes()).decode()
    return {"name": chart.name, "caption": chart.caption, "png": png, "inches": chart.figure.get_figwidth()}


def _move_figures(draft: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    figures = sorted(draft.iterdir())
    (draft / FIGURE_LIST).write_text("\n".join(path.name for path in figures), encoding="utf-8")
    for path in draft / FIGURE_LIST, *figures:
        path.replace(folder / path.name)


def _common_assumptions(results: Results) -> Iterator[str]:
    for name in results.manifest["omniscient"]:
        yield f"{name} knows the true state of the whole network, which no real node could."
    yield "Under one seed, every protocol meets the same vehicles and the same traffic."


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value not in (None, [], ""):
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def _settings(results: Results) -> dict[str, list[str]]:
    """Every key, defaults included, with the values that it takes in the campaign."""
    values: dict[str, dict[str, None]] = {}
    for point in results.manifest["points"]:
        for key, text in _leaves(point["settings"] | {"protocol": point["options"]}):
            values.setdefault(key, {})[text] = None
    return {key: list(texts) for key, texts in values.items()}
