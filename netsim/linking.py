"""Has LLVM optimise a kernel and all that it calls in one go.

Left alone, Numba optimises each function and makes machine code of it, then does both again inside each
caller, and inside each caller's caller. Here a kernel that another calls stays a part, in LLVM's own
language, until the kernel that Python calls is whole.
"""

import copy
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Does just enough to remove needless reference counts, which would hinder the optimiser."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Part(_Whole):
    codegen = SimpleNamespace(set_env=lambda *_: None)
    """A part has no place in memory for its Python environment until it is in a whole."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _remembering(typing_context: Any) -> Any:
    """A typing context that looks through the overloads of `+`, `min` and the like once for given types."""
    resolve = typing_context.resolve_function_type
    remembered = cache(lambda function, args: resolve(function, args, {}))

    def resolve_call(function: Any, args: Any, named: Any) -> Any:
        if isinstance(function, types.Function) and not named:
            return remembered(function, tuple(args))
        return resolve(function, args, named)

    twin = copy.copy(typing_context)
    twin.resolve_function_type, twin.resolve_setitem = resolve_call, cache(typing_context.resolve_setitem)
    return twin


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        is_part, codegen = state.flags.no_cpython_wrapper, state.targetctx.codegen()
        state.library = (_Part if is_part else _Whole)(codegen, function.__qualname__)
        state.library.enable_object_caching()
        state.typingctx = _remembering(state.typingctx)
        result = super().compile_extra(function)
        if not is_part:
            for environment in result._find_referenced_environments():
                codegen.set_env(environment.env_name, environment)
        return result


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, named: Any) -> Any:
        """Compiles once for all the constants that callers pass, and not once for each."""
        return super().get_call_template(tuple(map(types.unliteral, args)), named)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """A function that Python calls as a whole, and that other kernels see as a part."""

    def __init__(self, function: Any, *_pickled_options: Any) -> None:
        super().__init__(function, {}, _OPTIONS, _Compiler)

    @cached_property
    def _callee(self) -> _Callee:
        return _Callee(self.py_func, {}, _OPTIONS | {"no_cpython_wrapper": True}, _Compiler)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._callee)
