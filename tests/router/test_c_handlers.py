import gc
import re
import sys
from pathlib import Path

import pytest
from cffi import FFI

from hermes_synapse import InputError
from hermes_synapse.router import Router

pytestmark = pytest.mark.native

ffi = FFI()
ffi.cdef(Router.C_DECLARATIONS + "int strcmp(const char *, const char *);")


def read(view):
    return ffi.unpack(view.data, view.size) if view.data else None


@pytest.mark.parametrize(
    ("payload", "expected"), [(b"a\0b", b"a\0b"), ("é\ud800", b"\xc3\xa9\xed\xa0\x80"), ({}, None)]
)
def test_the_struct_describes_the_message(router, payload, expected):
    seen = []

    def handler(message, context):
        texts = [read(getattr(message, name)) for name in ("topic", "sender", "session_id", "trace_id", "payload")]
        address = int(ffi.cast("uintptr_t", message.payload_object))
        seen.append((message.version, message.size, message.sent_at, texts, address, ffi.cast("int *", context)[0]))
        return 0

    router.subscribe("t:*", ffi.callback("syn_handler", handler), context=ffi.new("int *", 42))
    gc.collect()  # Only the subscription keeps the function and its context alive.
    box = router.mailbox("t:*")
    router.publish("t:审", payload, sender="me", trace_id="")
    texts = ["t:审".encode(), b"me", None, b"", expected]
    assert seen == [(1, ffi.sizeof("syn_message"), box.get().sent_at, texts, id(payload), 42)]


def test_a_compiled_function_runs_with_no_python_frame(router):
    """The C library's strcmp has a handler's shape, and returns 0 if the context starts as the struct does."""
    library, events = ffi.dlopen("ucrtbase" if sys.platform == "win32" else None), []
    version = ffi.new("uint32_t[]", [1])
    subscription = router.subscribe("t", library.strcmp, context=version)
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        router.publish("t")
    finally:
        sys.setprofile(None)
    assert (subscription.delivered, subscription.errors) == (1, 0)
    assert "call" not in events


def test_a_code_other_than_zero_is_a_failure(router, failures):
    router.subscribe("t", ffi.callback("syn_handler", lambda message, context: 7 if context == ffi.NULL else 0))
    assert router.publish("t") == 1
    assert "returned 7" in str(failures.pop())


def test_other_pointers_are_refused(router):
    for wrong in (ffi.callback("int(int)", abs), ffi.cast("syn_handler", 0), ffi.new("int *")):
        with pytest.raises(InputError, match="C handler"):
            router.subscribe("t", wrong)
    with pytest.raises(TypeError, match="context"):
        router.subscribe("t", ffi.callback("syn_handler", max), context=7)
    with pytest.raises(InputError, match="context"):
        router.subscribe("t", print, context=ffi.NULL)


def test_the_declarations_are_those_of_the_header():
    header = (Path(__file__).parents[2] / "csrc/router/callback.h").read_text(encoding="utf-8")
    assert re.sub(r"(?s)/\*.*?\*/|#[^\n]*", "", header).split() == Router.C_DECLARATIONS.split()
