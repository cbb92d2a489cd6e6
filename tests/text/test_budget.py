import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse.text.budget import count_tokens, truncate

pytestmark = pytest.mark.native


def test_english_costs_a_little_more_than_a_token_for_four_characters():
    text = "The garden gate is broken, so please call the carpenter before the weekend. " * 10
    assert len(text) / 4 < count_tokens(text) < len(text) / 3


def test_chinese_and_digits_cost_at_least_a_token_each():
    assert 8 <= count_tokens("下个月去杭州出差") <= 12
    assert count_tokens("20240501") == 8


@given(st.text(), st.text())
def test_joined_texts_cost_no_more_than_their_sum(first, second):
    assert count_tokens(first) <= count_tokens(first + second) <= count_tokens(first) + count_tokens(second)


@given(st.text() | st.text("ab \n杭"), st.integers(-1, 30))
def test_a_truncated_text_fits_and_is_a_start_of_the_original(text, tokens):
    cut = truncate(text, tokens)
    assert count_tokens(cut) <= max(tokens, 0)
    assert cut == text if count_tokens(text) <= tokens else text.startswith(cut.removesuffix("…"))


def test_the_cut_falls_between_words():
    assert truncate("pay 12345678 euros to the carpenter", 6) == "pay…"
    assert truncate("see 下个月去杭州出差", 7) == "see 下个月…"
    assert truncate("x" * 100, 3) == "x" * 7 + "…"
