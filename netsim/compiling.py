"""Has each kernel compiled once, while other processes wait for it, and tells the user why it takes time."""

import gc
import hashlib
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import event
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from platformdirs import user_cache_path

from .errors import InputError
from .linking import Kernel


@cache
def _announce() -> None:
    if multiprocessing.parent_process() is None:
        print("Compiling kernels on their first use. This can take half a minute.", file=sys.stderr)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        _announce()

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def _no_collections() -> Iterator[None]:
    """The compiler makes millions of objects, and the garbage collector would search them over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Folder(UserProvidedCacheLocator):  # type: ignore[misc]
    """A cache folder that does not depend on where netsim is installed."""

    @classmethod
    def get_suitable_cache_subpath(cls, _: str) -> str:
        return ""


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Starts Numba's runtime alone. Its compiler is slow to load, and cached code does not need it."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _machinery() -> str:
    """A hash of the modules that shape every kernel's machine code and cache entry."""
    sources = (Path(__file__).with_stem(name) for name in ("compiling", "kernels", "linking", "sharing"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


@cache
def _digest(module_name: str) -> str:
    """A hash of a module, of the numbers that it imports, and of the modules whose kernels it imports."""
    names = vars(sys.modules[module_name])
    numbers = [(name, value) for name, value in names.items() if type(value) in (int, float)]
    hashed = hashlib.sha256(Path(names["__file__"]).read_bytes() + repr(numbers).encode())
    imported = {value.py_func.__module__ for value in names.values() if is_jitted(value)}
    for name in sorted(imported - {module_name}):
        hashed.update(_digest(name).encode())
    return hashed.hexdigest()[:16]


def cached_jit(function: Callable[..., Any], module_name: str) -> Any:
    """A Numba function that is cached under a module's digest, since Numba watches its own file only."""
    config = numba.config
    if config.DISABLE_JIT:
        return function
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    digests = map(_digest, dict.fromkeys([module_name, function.__module__]))
    root, dispatcher = usual[0] or user_cache_path("netsim") / "kernels", Kernel(function)
    config.CACHE_DIR = str(Path(root, _machinery(), *digests))
    config.CACHE_LOCATOR_CLASSES = f"{__name__}._Folder"
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:
        raise InputError(
            f"{root}: cannot write kernels here. Set NUMBA_CACHE_DIR to another folder"
        ) from None
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual
    return _compile_once(dispatcher)


def _compile_once(dispatcher: Any) -> Any:
    """Puts a lock on disk around the step that loads or else compiles a function."""
    load_or_compile = dispatcher.compile
    path = Path(dispatcher.stats.cache_path, f"{dispatcher.__name__}.lock")

    def compile_in_turn(signature: Any) -> Any:
        if signature in dispatcher.overloads:
            return load_or_compile(signature)
        announcing = event.install_listener("numba:compile", _Announcer())
        with global_compiler_lock, FileLock(path), announcing, _no_collections():
            return load_or_compile(signature)

    dispatcher.compile = compile_in_turn
    return dispatcher
