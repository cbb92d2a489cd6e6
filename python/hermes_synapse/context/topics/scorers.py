"""How well a turn continues the turns before it, from 0 to 1."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hermes_synapse.context.topics.reading import Reading, word_count

HOURLY_DECAY = 0.95


class Earlier(NamedTuple):
    reading: Reading
    hours_ago: float
    on_topic: bool
    """Whether it belongs to the topic that is open."""


# Log-odds that a turn opens a topic. The signals are described where `_signals` computes them.
_BIAS = -2.5
_WEIGHTS = {
    "shared words": -1.2,
    "new words": 1.1,
    "announces a change": 4.0,
    "opens a request": 2.5,
    "asks about the listener": 2.0,
    "thanks or parts": -1.3,
    "gives figures": -0.8,
    "follows a request": -1.3,
    "follows a question": -1.3,
    "plain statement": 0.9,
    "stands alone": 1.2,
    "within a task": -0.7,
    "question in small talk": 1.0,
    "small talk wanders": -1.0,
}
# Calibration: these log-odds fall on the default threshold of a switch, 0.35, and one less on that of a drift, 0.7.
_SWITCH_ODDS = -1.15
_SLOPE = 1.5
_WINDOW = 10
_TURN_DECAY = 0.7
_LEANS_BACK = frozenset({"reply", "link", "reference", "offer", "closing", "self"})
_DIALOGUE = frozenset({"offer", "personal", "greeting"})


def cue_similarity(turn: Reading, earlier: Sequence[Earlier]) -> float:
    """A logistic model over word overlap and the cue phrases of this turn and the one before."""
    odds = _BIAS + sum(_WEIGHTS[name] * value for name, value in _signals(turn, earlier[-_WINDOW:]).items())
    return 1 / (1 + 0.65 / 0.35 * math.exp(_SLOPE * (odds - _SWITCH_ODDS)))


def _signals(turn: Reading, earlier: Sequence[Earlier]) -> dict[str, float]:
    shared: dict[str, float] = {}
    for back, past in enumerate(reversed(earlier)):
        for term in turn.terms & past.reading.terms:
            shared.setdefault(term, _TURN_DECAY**back * HOURLY_DECAY**past.hours_ago)
    cues, before = turn.cues, earlier[-1].reading.cues
    seen = frozenset().union(*(past.reading.cues for past in earlier))
    in_task = "opening" in seen
    new = word_count(turn.terms - shared.keys())
    fresh = 0 if shared else new
    return {
        "shared words": min(sum(shared.values()), 2),
        "new words": math.log1p(min(new, 8)),
        "announces a change": "shift" in cues,
        "opens a request": "opening" in cues,
        "asks about the listener": "personal" in cues,
        "thanks or parts": "closing" in cues,
        "gives figures": any(term[0].isdigit() for term in turn.terms),
        "follows a request": "opening" in before,
        # "Anything else?" invites a new topic, and a request is counted above.
        "follows a question": "question" in before and not before & {"closing", "opening"},
        "plain statement": fresh >= 3 and cues <= {"self"},
        # With only one side of a conversation, no answer can be what brings the new words.
        "stands alone": fresh >= 2 and not cues & _LEANS_BACK and not seen & _DIALOGUE,
        "within a task": in_task and "opening" not in cues,
        # Small talk changes its words with every turn, and its topic with a question.
        "question in small talk": not in_task and "question" in cues,
        "small talk wanders": not in_task and not shared,
    }


_SUBSTRING_BONUS = 0.3
_SUBSTRING_CAP = 0.65
_SHORTEST_SUBSTRING = 3
_SUBSTRING_KEYWORDS = 200


def jaccard_similarity(turn: Reading, earlier: Sequence[Earlier]) -> float:
    """The classic measure: the best keyword Jaccard with a turn of the open topic, times 0.95 for each hour since."""
    own = set(turn.keywords)
    topic = [past for past in earlier if past.on_topic]
    overlaps = [_jaccard(own, past.reading) for past in topic]
    best = max((value * HOURLY_DECAY**past.hours_ago for value, past in zip(overlaps, topic, strict=True)), default=0.0)
    unshared = [past for value, past in zip(overlaps, topic, strict=True) if value == 0]
    if best < _SUBSTRING_CAP and any(_share_a_substring(turn, past.reading) for past in unshared):
        return min(best + _SUBSTRING_BONUS, _SUBSTRING_CAP)
    return best


def _jaccard(own: set[str], other: Reading) -> float:
    common = len(own.intersection(other.keywords))
    return common / (len(own) + len(other.keywords) - common) if common else 0.0


def _share_a_substring(first: Reading, second: Reading) -> bool:
    """Whether a keyword of one lies inside a keyword of the other, as `graph` in `graphql`."""
    for inner, outer in ((first, second), (second, first)):
        joined = " ".join(outer.keywords[:_SUBSTRING_KEYWORDS])
        if any(len(word) >= _SHORTEST_SUBSTRING and word in joined for word in inner.keywords[:_SUBSTRING_KEYWORDS]):
            return True
    return False


def relevance(past: Reading, turn: Reading) -> float:
    """The share of the shorter turn's terms that the other has too."""
    common = len(past.terms & turn.terms)
    return common / min(len(past.terms), len(turn.terms)) if common else 0.0


SCORERS: dict[str, Callable[[Reading, Sequence[Earlier]], float]] = {
    "cues": cue_similarity,
    "jaccard": jaccard_similarity,
}
