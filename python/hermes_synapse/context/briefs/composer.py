"""Makes a brief from a history and sections. `_core/composition.pyx` decides what its tokens are spent on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from hermes_synapse._core.composition import Composition
from hermes_synapse._core.draft import Draft, Line
from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.history import History
from hermes_synapse.context.briefs.model import Brief, Quote, Section
from hermes_synapse.context.briefs.texts import Texts, whole_line
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens
from hermes_synapse.text.fence import fence
from hermes_synapse.text.tokens import query_terms

_STOCK_ANSWER = 12  # characters; "Yes." means something else after each question
_FRAME_TOKENS = count_tokens(fence(""))
_ENDLESS = 2**31 - 1  # tokens; a larger budget holds no more


@dataclass(frozen=True)
class BriefSettings:
    """The `brief` block of `synapse.yaml`. What one part leaves of its share goes to the others."""

    tokens: int = 1500
    memory_share: float = 0.4
    latest_share: float = 0.05

    def __post_init__(self) -> None:
        if isinstance(self.tokens, bool) or not hasattr(self.tokens, "__index__") or self.tokens < 0:
            raise InputError(f"a brief's tokens must be a whole number from 0 up, not {self.tokens!r}")
        if min(self.memory_share, self.latest_share) < 0 or self.memory_share + self.latest_share > 1:
            raise InputError("brief.memory_share and brief.latest_share must be from 0 up, and at most 1 together")


class Composer:
    """Composes any number of briefs from one history, on any number of threads. Composers may share `texts`."""

    def __init__(
        self,
        history: History,
        audience: Audience,
        redactor: Redactor,
        settings: BriefSettings,
        texts: Texts | None = None,
    ) -> None:
        self._history, self._audience, self._redactor, self._settings = history, audience, redactor, settings
        self._texts = texts or Texts(redactor)
        self._exchange = lru_cache(maxsize=16384)(self._lines)
        self._line = lru_cache(maxsize=16384)(whole_line)  # A turn is shown for its own sake, and as a partner.

    def compose(self, query: str | None, sections: Iterable[Section] = ()) -> Brief:
        """The brief for `query`. `sections` are redacted here, and left out if the audience may not read them."""
        settings, entry = self._settings, self._texts.entry
        query, readable = self._redactor.redact(query or "").strip(), list(filter(self._audience.may_read, sections))
        titles = [entry(section.title).text for section in readable]
        draft = Draft(min(int(settings.tokens), _ENDLESS), _FRAME_TOKENS, titles)
        body, entries, relevant, latest = Composition(
            draft, self._history, self._exchange, self._texts, query, frozenset(query_terms(query))
        ).run([map(entry, section.entries) for section in readable], settings.memory_share, settings.latest_share)
        if not body:
            return Brief()
        text = fence(body)
        shown = tuple(Section(title, some) for title, some in zip(titles, entries, strict=True) if some)
        return Brief(text, count_tokens(text), shown, relevant, latest)

    def _lines(self, number: int) -> list[tuple[object, Line]]:
        """The lines of a turn and its partner, each with a key that is equal for duplicates."""
        quote, partner = self._history.exchange(number)
        if partner is None:
            return [(quote.text, self._line(quote))]
        return [(_key(quote, partner), self._line(quote)), (_key(partner, quote), self._line(partner))]


def _key(quote: Quote, partner: Quote) -> object:
    return (partner.text, quote.text) if quote.role != "user" and len(quote.text) <= _STOCK_ANSWER else quote.text
