"""How netsim uses Numba: `kernel` compiles a function, and `share` hands it state by reference."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from .compiling import cached_jit
from .sharing import Shared, SharedType, on_heap

Function = TypeVar("Function", bound=Callable[..., Any])
State = TypeVar("State", bound=NamedTuple)

_layouts: dict[tuple[Any, ...], tuple[SharedType, Callable[[Any], Any]]] = {}
"""For each sort of state met so far: its type in kernels, and what copies it to the heap."""


def kernel(function: Function) -> Function:
    """Compiles a function on first use and keeps the machine code in the user's cache folder.

    Import other modules' kernels and constants by name, so that an edit to them is noticed.
    """
    return cast(Function, cached_jit(function, function.__module__))


def direct(function: Function, *example: Any) -> Function:
    """A kernel's machine code for arguments like `example`, without the type dispatch of each call."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))


def records(count: int | tuple[int, ...], **fields: type) -> np.ndarray[Any, np.dtype[Any]]:
    """A zeroed structured array with the given fields."""
    return np.zeros(count, np.dtype(list(fields.items()), align=True))


@cache
def _heap_kernel(state_module: str) -> Any:
    """Cached beside the kernels of the state's own module, as it depends on the classes there."""
    return cached_jit(on_heap, state_module)


def _sort_of(value: Any) -> Any:
    """Differs wherever Numba's type does, and is far quicker to find for an array of records."""
    return (
        (value.dtype, value.ndim, value.flags.num) if isinstance(value, np.ndarray) else numba.typeof(value)
    )


def share(state: State) -> State:
    """Turns a named tuple into an object that costs one pointer to pass to a kernel.

    Python and kernels see the same arrays. A kernel may also assign to a field, to count or to grow
    an array. Python then goes on seeing the field's first value, and no kernel may use the replaced array.
    """
    sort = type(state), *map(_sort_of, state)
    if sort not in _layouts:
        _layouts[sort] = SharedType(numba.typeof(state)), direct(_heap_kernel(type(state).__module__), state)
    shared_type, copy_to_heap = _layouts[sort]
    return cast(State, Shared(state, shared_type, copy_to_heap(state)))
