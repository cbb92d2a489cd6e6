"""What can be consolidated by looking at words alone."""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hermes_synapse.memory.domains import Lexicon, maximal
from hermes_synapse.memory.dreamer.findings import Findings, Pattern, fullness, pattern_claim
from hermes_synapse.memory.facts.claims import NOTE
from hermes_synapse.memory.facts.rows import Entry
from hermes_synapse.memory.settings import MemorySettings
from hermes_synapse.text.budget import truncate
from hermes_synapse.text.tokens import keywords

_TASTES = frozenset({"likes", "favorite", "consumes", "does", "uses"})
_FIGURE_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_MOST_PREMISES = 20
_EXAMPLES = 4
_EXAMPLE_TOKENS = 16
# The tokeniser drops these, but "C++" is not "C#", and "-5" is not "5".
_SIGNS = re.compile(r"[^\w\s.,;:!'’\"。，；：！]")


def overlaps(lexicon: Lexicon, facts: Sequence[Entry]) -> Findings:
    """Facts that differ only in punctuation and light words say the same. With a negation more, they contradict."""
    alike = defaultdict(list)
    for fact in facts:
        words = lexicon.words(fact.claim.text)
        matches = lexicon.scan(words)
        negations = list(maximal(match for match in matches if "negation" in match.cue.roles))
        light = [match for match in matches if "light" in match.cue.roles]
        dropped = {at for match in negations + light for at in range(match.start, match.end)}
        # At the end a light word is a name: "plan A".
        core = [word for at, word in enumerate(words) if at not in dropped or (at == len(words) - 1 and word.isascii())]
        if core:
            alike[" ".join([*core, *_SIGNS.findall(fact.claim.text)])].append((fact, len(negations)))
    findings = Findings()
    for group in (group for group in alike.values() if len(group) > 1):
        newest, sign = max(group, key=lambda pair: pair[0].order)
        findings.contradictions += [(fact, newest) for fact, negations_ in group if negations_ != sign]
        fullest: dict[tuple[str, str | None], Entry] = {}
        for fact in sorted((fact for fact, count in group if count == sign), key=fullness, reverse=True):
            if (keeper := fullest.setdefault((fact.chat, fact.category), fact)) is not fact:
                findings.rewordings.append((fact, keeper))
    return findings


def changed_figures(lexicon: Lexicon, facts: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Notes that give one thing different figures, such as "the port is 8080", each with the newest of its kind."""
    about = defaultdict(list)
    for fact in facts:
        text = fact.claim.text.rstrip(".。")
        figure = text[len(text.rstrip(_FIGURE_CHARACTERS)) :]
        if fact.claim.slot == NOTE and any(map(str.isdigit, figure)):
            subject = text.removesuffix(figure).strip().casefold()
            words = lexicon.words(subject)
            if len(words) - 1 in lexicon.covered(words, "copula") and keywords(subject):
                about[subject].append((fact, figure))
    contradictions = []
    for group in about.values():
        newest, latest = max(group, key=lambda pair: pair[0].order)
        contradictions += [(fact, newest) for fact, figure in group if figure != latest]
    return contradictions


def patterns(lexicon: Lexicon, settings: MemorySettings, facts: Sequence[Entry]) -> list[Pattern]:
    """Tastes that point the same way within a theme, or towards one kind of thing. The best supported come first."""
    groups: dict[tuple[str, bool], dict[str, Entry]] = defaultdict(dict)
    for fact in sorted(facts, key=lambda fact: fact.order, reverse=True):
        claim = fact.claim
        if claim.slot.partition(":")[0] in _TASTES and not claim.ended:
            for subject in _subjects(lexicon, fact):
                groups[subject, claim.positive].setdefault(claim.topic, fact)
    found: dict[frozenset[int], Pattern] = {}
    for (subject, positive), group in sorted(groups.items(), key=lambda item: -len(item[1])):
        premises = list(group.values())[:_MOST_PREMISES]
        if len(premises) >= settings.pattern_premises and len(found) < settings.patterns:
            claim = pattern_claim(_wording(lexicon, subject, premises), subject, positive=positive)
            found.setdefault(frozenset(fact.row for fact in premises), Pattern(claim, premises))
    return list(found.values())


def _subjects(lexicon: Lexicon, fact: Entry) -> Iterator[str]:
    """The themes of a taste that have a label, and the word that names its object: "tea" of "green tea"."""
    themes = lexicon.themes(lexicon.words(fact.claim.text))
    yield from sorted(theme for theme in themes if lexicon.phrase("en", theme, "label"))
    if words := keywords(fact.claim.value):
        yield words[0 if lexicon.phrase(fact.claim.language, "wording", "head") == "first" else -1]


def _wording(lexicon: Lexicon, subject: str, premises: Sequence[Entry]) -> str:
    language, positive = premises[0].claim.language, premises[0].claim.positive
    examples = [truncate(fact.claim.value, _EXAMPLE_TOKENS) for fact in reversed(premises[:_EXAMPLES])]
    return lexicon.phrase(language, "wording", "likes" if positive else "dislikes").format(
        theme=lexicon.phrase(language, subject, "label") or subject,
        examples=lexicon.phrase(language, "wording", "comma").join(examples),
    )
