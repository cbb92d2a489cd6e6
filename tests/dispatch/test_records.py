"""The JSON of values, the wire format of tasks, and the gate."""

import enum
import json
import math
from collections import OrderedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError, LimitError, StorageError
from hermes_synapse._core.jsontext import decode, encode
from hermes_synapse._core.record import Offer, Record
from hermes_synapse.dispatch.info import describe
from hermes_synapse.dispatch.options import make_template
from hermes_synapse.dispatch.queues.gate import Gate

pytestmark = pytest.mark.native

texts = st.text() | st.sampled_from(['x,"payload":', ',"result":{}}', "lone \udc80", "\0"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=10,
)


def new_record(payload=b"null", goal="", **options):
    return make_template("t", options).spawn("id", payload, goal, 100.0)


@given(values)
def test_values_read_back_the_same_here_and_with_the_json_module(value):
    data = encode(value, "it", 1 << 20)
    assert repr(decode(data)) == repr(json.loads(data)) == repr(value)
    assert encode(value, "it", max(len(data), 4)) == data


def test_subclasses_and_tuples_become_plain_json():
    number, word = enum.IntEnum("Number", "one"), enum.Enum("Word", {"a": "b"}, type=str)
    ordered = OrderedDict(a=(number.one, word.a), b=0)
    ordered.move_to_end("a")
    assert encode(ordered, "it", 100) == b'{"b":0,"a":[1,"b"]}'


def test_limits_hold_from_both_sides_and_are_quick():
    nested, exploding, loop = [], ["x"], []
    for _ in range(99):
        nested, exploding = [nested], [exploding, exploding]
    loop.append(loop)
    assert len(encode(nested, "it", 200)) == 200
    for value, limit in ((nested, 199), ([nested], 1000), (loop, 1000), (exploding, 100_000)):
        with pytest.raises(LimitError, match="limit of"):
            encode(value, "it", limit)
    with pytest.raises(InputError, match="holds inf"):
        encode([math.inf], "it", 100)


@given(values, texts)
def test_a_task_survives_the_wire(value, text):
    data = encode(value, "it", 1 << 20)
    record = new_record(data, text, context=text, priority="high", batch="b", expires=500)
    Offer("agent", 30).take(record, 101)
    record.renew(record.token, 30, 0.5, text, 102)
    record.succeed(record.token, data, 103)
    envelope, state = record.dump_envelope(), record.dump_state()
    loaded = Record.load(envelope, state)
    assert (describe(loaded), loaded.context, loaded.token) == (describe(record), text, 1)
    assert json.loads(envelope)["payload"] == json.loads(state)["result"] == value


def test_the_first_version_of_the_format_stays_readable():
    envelope = b'{"v":1,"id":"a","type":"t","priority":1,"created":5.0,"unknown":1,"payload":{"pr":7}}'
    info = describe(Record.load(envelope, b'{"v":1,"status":"done","attempts":2,"result":"ok"}'))
    assert (info.id, info.payload, info.priority, info.attempts, info.result) == ("a", {"pr": 7}, "normal", 2, "ok")


@pytest.mark.parametrize(
    ("envelope", "cause"),
    [(b'{"v":2}', "newer"), (b"", "damaged"), (b"[]", "damaged"), (b'{"v":1,"id":5}', "damaged"), (b"\xff", "damaged")],
)
def test_a_damaged_or_newer_task_is_a_storage_error(envelope, cause):
    with pytest.raises(StorageError, match=cause):
        Record.load(envelope, b'{"v":1}')


def test_a_bundle_takes_no_last_attempt_and_nothing_behind_one():
    offer, last = Offer("a", 1, bundled=True), new_record(retries=0)
    assert offer.take(new_record(retries=1), 100)
    assert not offer.take(last, 100)
    assert not offer.take(new_record(retries=1), 100)
    assert offer.met_loner
    assert Offer("a", 1).take(last, 100)


def test_a_lapse_in_a_bundle_uses_an_attempt_and_the_next_is_alone():
    record = new_record(retries=5)
    assert Offer("a", 1, bundled=True).take(record, 100)
    assert not Offer("a", 1, bundled=True).take(record, 102)
    assert Offer("a", 1).take(record, 102)
    assert record.attempts == 2


def test_back_off_doubles_up_to_a_minute():
    record, now, delays = new_record(retries=100, backoff=10), 100.0, []
    for _ in range(70):
        assert Offer("a", 1).take(record, now)
        record.fail(record.token, "no", False, now)
        delays.append(record.due - now)
        now = record.due
    assert all(least <= delay <= least * 1.2501 for least, delay in zip([10, 20, 40] + [60] * 67, delays, strict=True))


@given(st.sampled_from([0.5, 20, 5000]), st.integers(1, 5), st.lists(st.floats(0, 0.3), min_size=1, max_size=50))
def test_no_stretch_of_time_holds_more_starts_than_the_rate_allows(rate, burst, gaps):
    gate, now, starts = Gate(rate=rate, burst=burst), 1000.0, []
    for gap in gaps:
        now += gap
        allowed, wait = gate.allowance(100, 0, now)
        assert allowed or gate.allowance(100, 0, now + wait + 1e-9)[0]
        gate.spend(allowed, now)
        gate = Gate.load(gate.dump())
        starts.append((now, allowed))
    assert starts[0][1] == burst
    for first, (since, _) in enumerate(starts):
        assert sum(count for _, count in starts[first:]) <= burst + (now - since + 0.0051) * rate
