"""Teaches Numba a structure that kernels get as one plain pointer, and read without counting references.

Python owns the structure, and so keeps it and its arrays alive for as long as any kernel runs.
"""

import hashlib
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate


class SharedType(types.Type):  # type: ignore[misc]
    def __init__(self, values: Any) -> None:
        """The structure with the fields of a named tuple's type."""
        self.fields = dict(zip(values.fields, values.types, strict=True))
        # The name goes into every symbol, so it is kept short.
        layout = hashlib.sha256(str(self.fields).encode()).hexdigest()
        super().__init__(f"{values.instance_class.__name__}_{layout[:16]}")


extending.register_model(SharedType)(extending.models.OpaqueModel)


@extending.unbox(SharedType)  # type: ignore[untyped-decorator]
def _unbox(_: SharedType, shared: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(shared, "_address")
    pointer = call.pyapi.long_as_voidptr(address)
    call.pyapi.decref(address)
    return extending.NativeValue(pointer)


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = SharedType

    def generic_resolve(self, shared_type: SharedType, name: str) -> Any:
        return shared_type.fields.get(name)


def _field(context: Any, builder: Any, shared_type: SharedType, shared: Any, name: str) -> Any:
    layout = ir.LiteralStructType(map(context.get_value_type, shared_type.fields.values()))
    structure = builder.bitcast(shared, layout.as_pointer())
    return cgutils.gep_inbounds(builder, structure, 0, list(shared_type.fields).index(name))


@extending.lower_getattr_generic(SharedType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, shared_type: SharedType, shared: Any, name: str) -> Any:
    """An array or a generator comes without its owner, unless the kernel could hand it on to Python."""
    kind, models = shared_type.fields[name], context.data_model_manager
    value = builder.load(_field(context, builder, shared_type, shared, name))
    is_owned = isinstance(kind, types.Array | types.NumPyRandomGeneratorType)
    if is_owned and not models[context.fndesc.restype].contains_nrt_meminfo():
        owner = models[kind].get_field_position("meminfo")
        return builder.insert_value(value, value.type.elements[owner](None), owner)
    context.nrt.incref(builder, kind, value)
    return value


@extending.lower_setattr_generic(SharedType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (shared_type, given_type), (shared, given) = signature.args, arguments
    kind, field = shared_type.fields[name], _field(context, builder, shared_type, shared, name)
    value = context.cast(builder, given, given_type, kind)
    # Without this mark, older versions of Numba take both counts for needless and remove them.
    builder.module.add_named_metadata("numba_args_may_always_need_nrt", [builder.function])
    context.nrt.incref(builder, kind, value)
    context.nrt.decref(builder, kind, builder.load(field))
    builder.store(value, field)


@extending.intrinsic  # type: ignore[untyped-decorator]
def _copy_to_heap(_: Any, values_type: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        (values,) = arguments
        takes = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, cgutils.intp_t, cgutils.voidptr_t])
        release = ir.Function(builder.module, takes, f"release_{SharedType(values_type)}")
        release.linkage = "internal"
        inside = ir.IRBuilder(release.append_basic_block())
        held = inside.load(inside.bitcast(release.args[0], values.type.as_pointer()))
        context.nrt.decref(inside, values_type, held)
        inside.ret_void()

        size = cgutils.intp_t(context.get_abi_sizeof(values.type))
        memory = context.nrt.meminfo_alloc_dtor(builder, size, release)
        start = context.nrt.meminfo_data(builder, memory)
        context.nrt.incref(builder, values_type, values)
        builder.store(values, builder.bitcast(start, values.type.as_pointer()))
        return memory

    return types.MemInfoPointer(types.voidptr)(values_type), generate


def on_heap(values: Any) -> Any:
    """To be compiled: copies a named tuple into memory that lets go of its fields when it is freed."""
    return _copy_to_heap(values)


class Shared:
    """Python's side of a structure: its owner, with the first value of each field as an attribute."""

    def __init__(self, values: Any, shared_type: SharedType, memory: Any) -> None:
        vars(self).update(values._asdict())
        self._numba_type_, self._memory, self._address = shared_type, memory, memory.data
