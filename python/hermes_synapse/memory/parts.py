"""The stores and helpers behind one `Memory`, which its deriver, dreamer and profile share."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from hermes_synapse._base.files import StrPath
from hermes_synapse.config import Config, env_flag
from hermes_synapse.memory.domains import lexicon
from hermes_synapse.memory.facts.ledger import Ledger
from hermes_synapse.memory.messages import MessageStore
from hermes_synapse.memory.providers.choice import choice_for
from hermes_synapse.memory.providers.link import Link
from hermes_synapse.memory.schema import FORMAT
from hermes_synapse.memory.settings import MemorySettings
from hermes_synapse.memory.transfer import original
from hermes_synapse.models.embeddings import configured_embedder
from hermes_synapse.models.llm import configured_model
from hermes_synapse.privacy import door
from hermes_synapse.storage import Database, Legacy

_log = logging.getLogger(__name__)


class Parts:
    def __init__(self, path: StrPath | None, config: Config) -> None:
        self.settings = config.section("memory", MemorySettings)
        self.extracts = env_flag("HERMES_INSIGHT_EXTRACTION_ENABLED", True)
        self.redactor = door(config)
        self.lexicon = lexicon(self.settings.domains)
        choice = choice_for(path, config)
        if not choice.enabled:
            _log.warning("Nothing is recalled or kept: %s", choice.note)
            path = None
        with ExitStack() as opened:
            self.model = configured_model(config)
            if self.model:
                opened.callback(self.model.close)
            legacy = Legacy(original.recognise, original.Intake(self.redactor, self.clean, self.lexicon).take_in)
            self.db = opened.enter_context(Database(path, replace(FORMAT, legacy=legacy)))
            self.messages = MessageStore(self.db, self.redactor, configured_embedder(config))
            self.ledger = Ledger(self.db, self.lexicon, config.owner)
            self.link = Link(choice, self.db, self.clean) if choice.copies else None
            if self.link:
                opened.callback(self.link.close)
            self._opened = opened.pop_all()

    def clean(self, text: str) -> str:
        """`text` redacted, and without the lone surrogates that SQLite cannot store."""
        return self.redactor.redact(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))

    def withdraw(self, rows: Sequence[int]) -> None:
        """Delete messages that the host undid or deleted, and take back their effect on facts."""
        if rows:
            with self.db.write():
                self.ledger.withdraw(rows)
                self.messages.withdraw(rows)

    def close(self) -> None:
        self._opened.close()
