import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse._core.filing import copy
from hermes_synapse._core.packing import pack_envelope, pack_state, unpack
from hermes_synapse._core.record import Record
from hermes_synapse.dispatch.info import STATUSES
from hermes_synapse.errors import StorageError

pytestmark = pytest.mark.native

BY_TYPE = {
    str: st.text(st.characters(), max_size=200) | st.just("\0\ud800"),
    bytes: st.binary(min_size=1),
    float: st.floats(allow_nan=False),
    int: st.integers(0, 2**31 - 1),
    bool: st.booleans(),
}
# Found by looking, so that a new field cannot be forgotten.
FIELDS = {
    name: st.sampled_from(STATUSES) if name == "status" else BY_TYPE[type(value)]
    for name in dir(Record)
    if not name.startswith("_") and name not in ("over", "alarm") and not callable(value := getattr(Record(), name))
}


@given(st.fixed_dictionaries(FIELDS))
def test_every_field_comes_back(values):
    record = Record()
    for name, value in values.items():
        setattr(record, name, value)
    for found in (unpack(pack_envelope(record), pack_state(record)), copy(record)):
        assert {name: getattr(found, name) for name in values} == values


def test_a_part_that_is_missing_cut_short_or_newer_is_refused():
    record = Record()
    record.goal, record.payload = "ação" * 50, b"1"
    envelope, state = pack_envelope(record), pack_state(record)
    for damaged in (None, *(envelope[:size] for size in range(len(envelope))), b"\1" + b"\xff" * 99):
        with pytest.raises(StorageError, match="damaged"):
            unpack(damaged, state)
    with pytest.raises(StorageError, match="newer"):
        unpack(envelope, b"\2" + state[1:])
