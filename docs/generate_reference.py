"""Rewrites the reference of keys in scenarios.md from the `Settings` classes themselves.

Usage: python docs/generate_reference.py [OTHER_FILE_TO_WRITE]
"""
# ruff: noqa: E402

import sys
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from netsim import Settings

# Reading the docstrings would slow every command's start. It must be asked for before any table is defined.
Settings.model_config["use_attribute_docstrings"] = True

from netsim import BeaconProtocol, plugins
from netsim.experiments.kinds import kind_of
from netsim.scenario.documents import toml_text
from netsim.scenario.study import Study
from netsim.scenario.validation import tables_of, variant_of

PAGE = Path(__file__).with_name("scenarios.md")
MARK = "<!-- What follows is written by docs/generate_reference.py. -->\n"

_NOUNS = {bool: "true or false", int: "integer", float: "number", str: "text", Path: "file", dict: "table"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def page() -> str:
    """The page as it should be."""
    titles: dict[type[BaseModel], str] = {}
    sections = [*_sections(Study, "", "Every scenario", titles)]
    for kind in kind_of({}), kind_of({"spectrum": {}}):
        sections += _sections(kind.settings, "", f"A {kind.name} scenario", titles)
        for base in (kind.base, *([BeaconProtocol] if issubclass(BeaconProtocol, kind.base) else [])):
            sections += _sections(base.Options, "protocol.NAME", f"`{base.__name__}.Options`", titles)
        for name, point in plugins.installed(kind.group).items():
            if point.dist and point.dist.name == "netsim-vanet":
                sections += _sections(point.load().Options, f"protocol.{name}", f"`protocol.{name}`", titles)
    return "\n".join([PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *sections])


def _sections(
    model: type[BaseModel], table: str, title: str, titles: dict[type[BaseModel], str]
) -> Iterator[str]:
    """A section for `model`, and one for each table inside it. `titles` gathers the models shown."""
    rows = [*starmap(_row, model.model_fields.items())]
    lines = [f"### {title}\n"]
    if parent := next((parent for parent in model.__mro__ if parent in titles), None):
        rows = [row for row in rows if row not in starmap(_row, parent.model_fields.items())]
        lines.append(f"The keys of {titles[parent]}{', and:' if rows else '.'}\n")
    if rows:
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows, ""]
    if model.model_fields:
        titles.setdefault(model, title)
        yield "\n".join(lines)
    for name, field in model.model_fields.items():
        path, tables = f"{table}.{name}".lstrip("."), dict.fromkeys(tables_of(field.annotation))
        for inner in tables:
            choice = f" with `model = {toml_text(variant_of(inner)[0])}`" if len(tables) > 1 else ""
            yield from _sections(inner, path, f"`{path}`{choice}", titles)


def _row(name: str, field: FieldInfo) -> str:
    meaning = field.description or ("See below." if any(tables_of(field.annotation)) else "")
    cells = [f"`{name}`", _kind(field.annotation, field.metadata), _default(field), meaning]
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _kind(annotation: Any, constraints: list[Any]) -> str:
    """A type in a user's words, with its bounds."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        extra = [item for each in arguments[1:] for item in getattr(each, "metadata", [each])]
        return _kind(arguments[0], [*constraints, *extra])
    if origin in (Union, UnionType):
        return " or ".join(
            dict.fromkeys(_kind(each, constraints) for each in arguments if each is not NoneType)
        )
    if annotation is Any:
        return ""
    if origin is Literal:
        return " or ".join(f"`{toml_text(each)}`" for each in arguments)
    if origin in (list, tuple):
        return "pair" if len(arguments) == 2 and ... not in arguments else "list"
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return "table"
    bounds = [
        f"{sign} {getattr(each, name):g}"
        for name, sign in _BOUNDS.items()
        for each in constraints
        if getattr(each, name, None) is not None
    ]
    return f"{_NOUNS.get(origin or annotation, 'text')} {', '.join(bounds)}"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value is None or isinstance(value, BaseModel | Path) or value in ("", (), [], {}):
        return ""
    return f"`{toml_text(to_jsonable_python(value, fallback=str))}`"


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else PAGE).write_text(page(), encoding="utf-8")
