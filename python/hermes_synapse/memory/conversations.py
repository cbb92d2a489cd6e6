"""What this process keeps of the conversations under way."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hermes_synapse.memory.profile.layers import Layers
from hermes_synapse.memory.recall.finding import Offers

_MOST_CONVERSATIONS = 1000


@dataclass
class Conversation:
    layers: Layers = field(default_factory=Layers)
    offers: Offers = field(default_factory=Offers)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Conversations:
    """The most recent ones. One that has dropped out starts afresh, which costs only a refresh."""

    def __init__(self) -> None:
        self._recent: OrderedDict[Hashable, Conversation] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, key: Hashable) -> Iterator[Conversation]:
        """The conversation `key`, for one thread at a time."""
        with self._lock:
            conversation = self._recent.setdefault(key, Conversation())
            self._recent.move_to_end(key)
            if len(self._recent) > _MOST_CONVERSATIONS:
                self._recent.popitem(last=False)
        with conversation.lock:
            yield conversation
