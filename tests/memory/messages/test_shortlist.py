import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse._core.shortlist import KEY_AUTOMATED, KEY_SIZE, KEY_TAG_BITS, shortlist

pytestmark = pytest.mark.native

ANA = 0x10


def match(*rows, weight=1.0, tags=None):
    return np.array([row << KEY_TAG_BITS | (tags or {}).get(row, 0) for row in rows], np.int64), weight


def test_words_count_most_together_then_side_by_side_then_in_one_stretch():
    assert shortlist([match(10, 100, 200, 300), match(10, 102, 210, 400)], [], None, 9) == [
        *[10],
        *[102, 100],
        *[210, 200],
        *[400, 300],
    ]


def test_a_rarer_word_counts_for_more():
    assert shortlist([match(100, weight=2.0), match(200)], [], None, 9) == [100, 200]


def test_long_and_automated_messages_come_later():
    tags = {200: KEY_SIZE, 300: KEY_AUTOMATED | KEY_SIZE}
    assert shortlist([match(100, 200, 300, tags=tags)], [], None, 9) == [100, 200, 300]


def test_a_named_speaker_lifts_their_own_messages_and_those_near_them():
    assert shortlist([match(100, 110, 200, tags={100: ANA})], [ANA], None, 9) == [100, 110, 200]


def test_a_head_start_adds_to_a_match_and_counts_without_one():
    head_starts = np.zeros(150, np.float32)
    head_starts[[5, 100, 149]] = 0.1, 0.2, 9
    assert shortlist([match(100, 200)], [], head_starts, 9) == [149, 100, 200, 5]


def test_too_many_words_are_refused():
    with pytest.raises(ValueError, match="at most 64"):
        shortlist([match(1)] * 65, [], None, 1)


@given(
    st.lists(st.sets(st.integers(0, 99), max_size=30), max_size=64),
    st.lists(st.sampled_from([0.0, 1.0]), max_size=120),
    st.integers(0, 130),
)
def test_it_lists_each_eligible_row_once_and_a_limit_only_cuts_the_list(words, starts, limit):
    tags = {row: row * 37 % (1 << KEY_TAG_BITS) for row in range(100)}
    arguments = [match(*sorted(rows), tags=tags) for rows in words], [0, ANA, 0x20], np.array(starts, np.float32)
    everything = shortlist(*arguments, 200)
    assert sorted(everything) == sorted(set(np.flatnonzero(starts).tolist()).union(*words))
    assert shortlist(*arguments, limit) == everything[:limit]
