from datetime import datetime, timezone

import pytest

from hermes_synapse import InputError
from hermes_synapse._base.times import to_seconds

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
