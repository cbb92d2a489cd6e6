"""Keeping text inside a model's token budget."""

from hermes_synapse._core.words import count_tokens, fitting_length

__all__ = ["count_tokens", "truncate"]

_ELLIPSIS = "…"
_LONGEST_WORD = 40


def truncate(text: str, tokens: int) -> str:
    """`text` if it fits in `tokens`; otherwise a start of it that fits with a closing ellipsis, or nothing."""
    if tokens <= 0:
        return ""
    if tokens >= 3 * len(text) or fitting_length(text, tokens) == len(text):
        return text
    end = fitting_length(text, tokens - count_tokens(_ELLIPSIS))
    # Half a word or number misleads. Chinese has no spaces, and can be cut anywhere.
    if text[end] < "\u2e80":
        earliest = max(end - _LONGEST_WORD, 1)
        space = max(text.rfind(gap, earliest, end + 1) for gap in " \n")
        end = space if space > 0 else end
    return text[:end].rstrip() + _ELLIPSIS if end else ""
