"""The original's module `hermes_agent_insight`, over `Memory`. An insight is a fact without a category."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hermes_synapse._base.files import StrPath
from hermes_synapse.classic.settings import engine_config, hermes_config, own_store, shared_store
from hermes_synapse.memory import Fact, Memory, arguments, entries, extract_facts
from hermes_synapse.privacy import door

_TYPE_OF_KIND = {"identity": "fact", "environment": "fact", "instruction": "preference"}
_CONFIDENCE = 0.7
_CONTEXT_CHARACTERS = 200


@dataclass
class UserInsight:
    insight_id: str
    insight_type: str
    content: str
    tags: list[str]
    created_at: float
    updated_at: float
    confidence: float
    reference_context: str | None = None


def shared_memory() -> Memory:
    return shared_store(Memory, hermes_config.get_insights_db_path())


class HermesInsightDB:
    """The file `db_path`, or by default the store that `hermes_config` selects at each call."""

    def __init__(self, db_path: StrPath | None = None) -> None:
        self._own = own_store(Memory, db_path)

    def add_insight(self, insight: UserInsight) -> str:
        """Returns its id. An insight with a known id replaces that one."""
        return entries.keep(
            self._memory(),
            insight.content,
            id=insight.insight_id or None,
            stated_at=insight.created_at or None,
            time=insight.updated_at or insight.created_at or None,
            kind=insight.insight_type,
            tags=insight.tags or (),
            confidence=insight.confidence,
            context=insight.reference_context,
        )

    def add_memory(
        self, content: str, category: str, tags: Iterable[str], metadata: Mapping[str, Any] | None = None
    ) -> str:
        return entries.keep(self._memory(), content, category=category or "", tags=tags or (), metadata=metadata)

    def search_insights(self, query: str, limit: int = 20) -> list[UserInsight]:
        """The insights that hold the phrase `query`, newest first."""
        return [_insight(fact) for fact in entries.holding(self._memory(), query, limit, categorised=False)]

    def search_memory(self, query: str, category: str | None = None, limit: int = 20) -> list[dict[str, Any]]:
        """The memories and insights that hold the phrase `query`, newest first. An insight's category is its type."""
        return [_entry(fact) for fact in entries.holding(self._memory(), query, limit, label=category or None)]

    def get_stats(self) -> dict[str, int]:
        insights, memories = entries.counts(self._memory())
        return {"insights_count": insights, "memory_count": memories}

    def _memory(self) -> Memory:
        return self._own or shared_memory()


class InsightExtractor:
    @staticmethod
    def extract_from_conversation(text: str, context: str = "") -> list[UserInsight]:
        """An insight for each durable thing that the writer says about themselves. Nothing is stored."""
        if not hermes_config.insight_extraction_enabled:
            return []
        redact, now = door(engine_config()).redact, time.time()
        context = redact(arguments.text(context or "", "context"))[:_CONTEXT_CHARACTERS]
        insights = []
        for statement in extract_facts(redact(arguments.text(text, "text"))):
            kind = _TYPE_OF_KIND.get(statement.kind, statement.kind)
            insights.append(UserInsight("", kind, statement.text, [kind], now, now, _CONFIDENCE, context))
        return insights


def _insight(fact: Fact) -> UserInsight:
    times = fact.stated_at, fact.confirmed_at
    return UserInsight(fact.id, fact.kind, fact.text, list(fact.tags), *times, fact.confidence, fact.context)


def _entry(fact: Fact) -> dict[str, Any]:
    return {
        "entry_id": fact.id,
        "content": fact.text,
        "category": fact.kind if fact.category is None else fact.category,
        "tags": list(fact.tags),
        "created_at": fact.stated_at,
        "metadata": dict(fact.metadata),
    }


hermes_insight = HermesInsightDB()
insight_extractor = InsightExtractor()
