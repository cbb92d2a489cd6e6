from datetime import datetime, timedelta, timezone

import pytest

from hermes_synapse import InputError
from hermes_synapse._base.times import from_iso, local_time, to_seconds, utc_time

NOON = datetime(2026, 1, 1, 12, tzinfo=timezone.utc)


def test_datetimes_and_numbers_agree():
    assert to_seconds(NOON) == to_seconds(1767268800) == 1767268800.0


@pytest.mark.parametrize(
    ("value", "cause"),
    [(NOON.replace(tzinfo=None), "no time zone"), ("1", "not str"), (float("nan"), "range"), (1.7e12, "milliseconds")],
)
def test_a_bad_time_names_the_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        to_seconds(value)


@pytest.mark.parametrize("year", [2, 1899, 1969, 1970, 2026, 3500, 9998])
def test_every_time_that_is_accepted_can_be_shown(year):
    moment = datetime(year, 1, 1, 0, 0, 1, 250_000, tzinfo=timezone.utc)
    seconds = to_seconds(moment)
    assert utc_time(seconds).isoformat() == moment.isoformat()
    assert local_time(seconds) == moment
    assert local_time(seconds, timezone(timedelta(hours=8))).hour == 8


@pytest.mark.parametrize(
    "text",
    [" 2026-01-01t12:00z", "20260101T120000Z", "2026-01-01 13:00:00.0 +0100", "2026-01-01T09:00:00,000000001-03"],
)
def test_an_iso_time_reads_the_same_on_every_python(text):
    assert from_iso(text) == NOON


@pytest.mark.parametrize("text", ["", "soon", "2026-13-01T12:00Z"])
def test_what_is_no_iso_time_is_refused(text):
    with pytest.raises(ValueError):
        from_iso(text)
