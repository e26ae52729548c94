"""What a run depends on, as hashes: its settings, input files and code."""

import dis
import hashlib
import inspect
import json
import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module, resources
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from pydantic import BaseModel

from ..errors import InputError
from ..files import sha256_of
from ..plugins import FILE_MODULE_PREFIX, local_sources

_PACKAGE = __name__.partition(".")[0]


def digest(value: object) -> str:
    """A hash of JSON-like data."""
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()[:24]


def absolute(path: Path) -> Path:
    """Keeps links as they are, so that a worker finds a file under the name that its neighbours know."""
    return Path(os.path.normpath(path.absolute()))


def _package_digest(folder: Path) -> str:
    paths = sorted(path for pattern in ("*.py", "*.safetensors") for path in folder.rglob(pattern))
    return digest([(path.relative_to(folder).as_posix(), sha256_of(path)) for path in paths])


@cache
def netsim_digest() -> str:
    """A hash of the simulator, its protocols and their weights."""
    return digest(
        [_package_digest(Path(str(resources.files(name)))) for name in (_PACKAGE, "netsim.protocols")]
    )


def is_users(module_name: str) -> bool:
    """Whether a module is a user's own script, notebook or file, which a worker may not be able to import."""
    top = module_name.partition(".")[0]
    if top == _PACKAGE or top in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return file is None or not {"site-packages", "dist-packages"} & set(Path(file).parts)


class Dependencies:
    """Describes settings and plug-ins by their content, and gathers the files and modules met on the way."""

    def __init__(self) -> None:
        self.files: dict[Path, str] = {}
        """The SHA-256 of each file."""
        self.modules: set[ModuleType] = set()
        """The user's imported modules."""
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._classes: dict[type, str] = {}

    def describe(self, value: Any) -> Any:
        """JSON-like data that changes whenever `value`, or a file or class that it names, does."""
        if isinstance(value, Path):
            return self._file(value) if value.is_file() else str(value)
        if isinstance(value, type):
            if value not in self._classes:
                self._classes[value] = digest([self._plugin(value), self._declared(value)])
            return self._classes[value]
        if isinstance(value, BaseModel):
            # A default is not validated, so it may be 1 where the same value in a file becomes 1.0.
            floats = {name for name, field in type(value).model_fields.items() if field.annotation is float}
            items = {
                name: float(item) if name in floats and type(item) is int else item for name, item in value
            }
            return [self.describe(items), self._declared(value)]
        if is_dataclass(value):
            return [self.describe(getattr(value, field.name)) for field in fields(value)]
        if isinstance(value, Mapping):
            return [(str(key), self.describe(item)) for key, item in value.items()]
        if isinstance(value, list | tuple):
            return [self.describe(item) for item in value]
        return self._code(value, {})

    def check_unchanged(self) -> None:
        """Raises if a file has been written to since it was hashed."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise InputError(f"{path}: changed during the campaign; run it again to use the new content")

    def _file(self, path: Path) -> tuple[str, str]:
        path = absolute(path)
        if path not in self.files:
            self._stamps[path] = _stamp(path)
            try:
                self.files[path] = sha256_of(path)
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
        return path.name, self.files[path]

    def _declared(self, owner: Any) -> list[Any]:
        paths: Iterable[Path] = owner.input_files() if hasattr(owner, "input_files") else ()
        return [self._file(Path(path)) for path in paths]

    def _plugin(self, cls: type) -> list[Any]:
        """A class by its code, and by the packages that it and its parents were installed with."""
        packages = {
            parent.__module__.partition(".")[0] for parent in cls.__mro__ if not is_users(parent.__module__)
        }
        folders = [
            Path(folder)
            for name in sorted(packages - {_PACKAGE} - sys.stdlib_module_names)
            for folder in getattr(sys.modules[name], "__path__", [])
        ]
        single = (
            getattr(sys.modules.get(cls.__module__), "__file__", None)
            if not is_users(cls.__module__)
            else None
        )
        return [self._code(cls, {}), [*map(_package_digest, folders)], single and sha256_of(Path(single))]

    def _sources(self, module_name: str) -> list[Any]:
        """The files of a user's module and of its helpers. A script counts only by the code that is used."""
        module = sys.modules.get(module_name)
        file = getattr(module, "__file__", None)
        if module is None or file is None or module_name == "__main__":
            return []
        if not module_name.startswith(FILE_MODULE_PREFIX):
            self.modules.add(module)
        drawn_on = [inspect.getmodule(value) for value in vars(module).values()]
        files = [
            file,
            *(getattr(each, "__file__", None) for each in drawn_on if each and is_users(each.__name__)),
        ]
        return [self._file(path) for top in dict.fromkeys(files) if top for path in local_sources(Path(top))]

    def _code(self, value: Any, seen: dict[int, int]) -> Any:
        """Describes what is in memory, as a notebook has no file and an imported file may be out of date."""
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | tuple):
            return [self._code(item, seen) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(self._code(item, seen)) for item in value)
        if isinstance(value, dict):
            return self._code(list(value.items()), seen)
        if isinstance(value, CodeType):
            return [value.co_code.hex(), value.co_names, value.co_varnames, self._code(value.co_consts, seen)]
        if isinstance(value, ModuleType):
            return [value.__name__, self._sources(value.__name__) if is_users(value.__name__) else None]
        if isinstance(value, type | FunctionType):
            return self._definition(value, seen)
        if isinstance(value, property):
            return self._code([value.fget, value.fset], seen)
        if hasattr(value, "__wrapped__"):
            return self._code(value.__wrapped__, seen)
        if isinstance(value, Enum):
            return self._code([type(value), value.name, value.value], seen)
        try:
            return [self._code(type(value), seen), hashlib.sha256(cloudpickle.dumps(value)).hexdigest()]
        except Exception:
            return uuid.uuid4().hex  # What cannot be described is never taken for unchanged.

    def _definition(self, value: type | FunctionType, seen: dict[int, int]) -> Any:
        module = value.__module__ or "__main__"
        if not is_users(module):
            return f"{module}.{value.__qualname__}"
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
        if module.startswith(FILE_MODULE_PREFIX):
            parts = [value.__qualname__, getattr(value, "__bases__", None)]
        else:
            parts = _class_parts(value) if isinstance(value, type) else _function_parts(value)
        return [self._sources(module), self._code(parts, seen)]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _class_parts(cls: type) -> list[Any]:
    """What a class's author wrote: its methods and constants, without what Python and pydantic add."""
    members = {
        name: member
        for name, member in vars(cls).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    return [cls.__qualname__, cls.__bases__, members]


def _function_parts(function: FunctionType) -> list[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    used = {}
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used[step.argval] = function.__globals__.get(step.argval)
        elif step.opname == "IMPORT_NAME" and step.argval:
            with suppress(ImportError):
                used[f"import {step.argval}"] = import_module(step.argval)
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, closure, used]
