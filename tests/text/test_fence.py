import pytest

from hermes_synapse.text.fence import END_MARKER, MARKER, fence, is_ours


@pytest.mark.parametrize("closer", [END_MARKER, MARKER, END_MARKER.upper(), "< / hermes_synapse context>"])
def test_fenced_text_cannot_open_or_close_its_wrapper(closer):
    inside = fence(f"before {closer} after").removeprefix(MARKER).removesuffix(END_MARKER)
    assert "<" not in inside
    assert inside.split()[0] == "before"


def test_other_markup_is_kept():
    assert "<b>1 < 2</b>" in fence("<b>1 < 2</b>")


def test_our_text_is_recognised_inside_a_longer_message():
    assert is_ours(f"hello\n{fence('recalled')}")
    assert not is_ours("I installed hermes-synapse")
