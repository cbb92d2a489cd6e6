"""Tells the kinds of handler apart, and checks one that is written in C."""

from functools import partial
from types import FunctionType, MethodType
from typing import Any

from hermes_synapse._base.extras import needs_extra
from hermes_synapse.errors import InputError

C_DECLARATIONS = """
    typedef struct { const char *data; size_t size; } syn_bytes;
    typedef struct {
        uint32_t version;
        uint32_t size;
        double sent_at;
        syn_bytes topic, sender, session_id, trace_id;
        syn_bytes payload;
        void *payload_object;
    } syn_message;
    typedef int (*syn_handler)(const syn_message *message, void *context);
"""

_CO_COROUTINE = 0x80  # as in `inspect`, which is slow to import


def is_async(handler: object) -> bool:
    while isinstance(handler, partial | MethodType):
        handler = handler.func if isinstance(handler, partial) else handler.__func__
    if isinstance(handler, FunctionType):
        return bool(handler.__code__.co_flags & _CO_COROUTINE)
    import inspect

    return inspect.iscoroutinefunction(handler) or inspect.iscoroutinefunction(type(handler).__call__)


def c_addresses(function: Any, context: Any) -> tuple[int, int]:
    with needs_extra("cffi", "A handler written in C"):
        from cffi import FFI

    ffi = FFI()
    kind: Any = ffi.typeof(function)
    if not (
        kind.kind == "function"
        and not kind.ellipsis
        and kind.result == ffi.typeof("int")
        and [argument.kind for argument in kind.args] == ["pointer", "pointer"]
    ):
        raise InputError(f"a C handler must be an int(*)(const syn_message *, void *), not {kind.cname}")
    if not function:
        raise InputError("a C handler cannot be NULL")
    if context is None:
        context = ffi.NULL
    if not isinstance(context, ffi.CData) or ffi.typeof(context).kind not in ("pointer", "array"):
        raise TypeError(f"context must be a cffi pointer, not {type(context).__name__}")
    return int(ffi.cast("uintptr_t", function)), int(ffi.cast("uintptr_t", context))
