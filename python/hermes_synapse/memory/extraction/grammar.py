"""Loads the files of `languages/`. Their format is described in docs/reference/extraction.md."""

import re
import unicodedata
from collections import defaultdict
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

# Before rules are tried, each adverb is overwritten with the mark of its class. Rules then need not list adverbs,
# and offsets still fit the clause as written.
MARKS = {"ended": "\x01", "never": "\x02", "negation": "\x03", "frequency": "\x04", "adverb": "\x05"}
NEGATING = MARKS["ended"] + MARKS["never"] + MARKS["negation"]
_GAP = "[ \x01-\x05]"
_BUILT_IN = {
    "value": r"(?P<value>.+)",
    "value?": r"(?P<value>.+?)",
    "not": rf"(?={_GAP}*[\x01-\x03])",
    "often": rf"(?={_GAP}*[\x01\x02\x04])",
    "gap": _GAP,
}

_REFERENCE = re.compile(r"\{([a-z_]+\??)\}")
_SPELLED = re.compile(r"\[[^\]]+\]|\(\?<[=!][^()]*\)|[^ -~]| (?!\\x0)")
_NOT_ASCII = re.compile(r"\[[^\]]+\]|[^ -~]")
_WORD = re.compile(r"[a-zß-ÿ]+|[\u3400-\u9fff]")
_ASCII_LETTERS = "".join(letter.lower() if letter.isalpha() else " " for letter in map(chr, range(128)))
_OPEN_START = re.compile(r"(?:\(\?!.*?\))?(?:\{generic\})?(?:\{value|\(\?P<value>)")
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")
_LOOK_AROUND = re.compile(r"\(\?<?[=!](?:[^()]|\([^()]*\))*\)")
_ACCENT = re.compile("[\u0300-\u036f]")


class Rule(NamedTuple):
    slot: str
    sign: str
    """`+` affirms, `-` denies and `!` tells of a stop."""


def lower(text: str) -> str:
    """`text` in lower case with plain apostrophes, and of the same length."""
    return text.replace("İ", "i").lower().replace("’", "'")


def unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text))


class Grammar(dict[str, re.Pattern[str]]):
    """One language. `grammar[name]` is that entry of `[words]`, for lower-case text; a missing one never matches.

    Each pattern is compiled on first use, so a process pays only for the languages that it meets.
    """

    def __init__(self, code: str, source: str) -> None:
        self.code = code
        self._sections = _sections(source)
        self._words = dict(self._sections["words"])
        self._tables: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
        self._spellings = dict(pair.split(":") for pair in self._words.get("spellings", "").split())
        self.space = "" if "unspaced" in self._words else " "
        self._gap = f"{_GAP}{'+' if self.space else '*'}(?!{_GAP})"
        self.free_adverbs = "free_adverbs" in self._words
        self.directive_cues = self._word_set("directive_cues")
        self.cues = self._word_set("cues") | self.directive_cues
        self.everyday = self._word_set("everyday") | self.cues

    def __missing__(self, name: str) -> re.Pattern[str]:
        pattern = self[name] = self._compile(self._words.get(name, "^(?!)"))
        return pattern

    def first_rule(self, marked: str, section: str) -> tuple[Rule, re.Match[str]] | None:
        """The first rule of `section` that fits a clause that has been through `mark`, and its match."""
        # A rule that begins with its value ("boats make me sick") is slow to fail, and needs a word such as "me".
        open_start = section != "rules" or bool(self["me"].search(marked))
        choice = self._choice_of_rules(section, open_start=open_start).match(marked)
        if not choice:
            return None
        index = int(str(choice.lastgroup)[1:])
        head, body = self._sections[section][index]
        if (name := f"[{section}] {index}") not in self:
            self[name] = self._compile(body, space=self._gap)
        found = self[name].match(marked)
        return (Rule(head[:-1], head[-1]), found) if found else None

    def _choice_of_rules(self, section: str, *, open_start: bool) -> re.Pattern[str]:
        """The rules as one pattern, which tells only which of them fits."""
        if (name := f"[{section}] {open_start}") not in self:
            options = (
                f"(?:{_NAMED_GROUP.sub('(?:', self._expand(body))})(?P<_{index}>)"
                for index, (_, body) in enumerate(self._sections[section])
                if open_start or not _OPEN_START.match(body)
            )
            self[name] = self._compile("|".join(options), space=self._gap)
        return self[name]

    @cached_property
    def rewrites(self) -> list[tuple[re.Pattern[str], str]]:
        return [(self._compile(body, re.IGNORECASE), template) for template, body in self._sections["rewrites"]]

    @cached_property
    def subjects(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(subject + self.space, self._compile(body)) for subject, body in self._sections["subjects"]]

    @cached_property
    def _openings(self) -> re.Pattern[str]:
        options = (f"(?P<_{index}>)(?={body})" for index, (_, body) in enumerate(self._sections["openings"]))
        return self._compile(f"(?:{{greeting}}){{0,2}}(?!{{no_opening}})(?:{'|'.join(options)})(?!.*{{term_talk}})")

    def opening(self, lowered: str) -> tuple[int, str] | None:
        """Where a message that opens with a bare description of its writer lacks a subject, and that subject."""
        found = self._openings.match(lowered)
        return found and (found.end(), self._sections["openings"][int(str(found.lastgroup)[1:])][0] + self.space)

    def table(self, section: str) -> list[tuple[str, re.Pattern[str]]]:
        """The heads of a section, each with its pattern."""
        if section not in self._tables:
            self._tables[section] = [(head, self._compile(body)) for head, body in self._sections[section]]
        return self._tables[section]

    @cached_property
    def deductions(self) -> dict[str, list[str]]:
        return {premise: body.split("|") for premise, body in self._sections["deductions"]}

    @cached_property
    def _adverbs(self) -> re.Pattern[str]:
        classes = "|".join(f"(?P<{name}>{{{name}}})" for name in MARKS)
        return self._compile(rf"(?<![\w'-])(?:{classes})(?![\w'-])" if self.space else classes)

    @cached_property
    def _glossary(self) -> dict[str, str]:
        entries = (entry.split(":") for entry in self._words["glossary"].split(", "))
        return {self._normal(name): topic for topic, names in entries for name in names.split("|")}

    @cached_property
    def _standard_letters(self) -> dict[int, str]:
        """Undoes one-letter spellings, such as traditional characters, and spells out the longer ones."""
        return {
            ord(other if len(other) == 1 else letter): letter if len(other) == 1 else other
            for letter, other in self._spellings.items()
        }

    def has_live_cue(self, lowered: str) -> bool:
        """Whether a cue is left once the phrases that state nothing ("I need", "tell me") are taken out."""
        return not self.cues.isdisjoint(words(self["idle"].sub(" ", lowered)))

    def mark(self, clause: str) -> str:
        """`clause` in lower case, with each adverb overwritten by the mark of its class."""
        return self._adverbs.sub(lambda found: MARKS[str(found.lastgroup)] * len(found[0]), lower(clause))

    def topic(self, value: str) -> str:
        """`value` without articles, accents or plural, and in English if the glossary has it."""
        normal = self._normal(value)
        return self._glossary.get(normal, normal)

    def _normal(self, value: str) -> str:
        value = lower(value)
        value = self["weightless"].sub(" ", value).strip() or value
        words = re.findall(r"[\w+#]+", unaccented(value.translate(self._standard_letters)))
        return " ".join(word.removesuffix("s") if len(word) > 3 else word for word in words)

    def _word_set(self, name: str) -> frozenset[str]:
        listed = _WORD.findall(_LOOK_AROUND.sub("", self._expand(self._words.get(name, ""))))
        return frozenset(form for word in listed for form in (word, unaccented(word), self._respell(word)))

    def _respell(self, word: str) -> str:
        return "".join(self._spellings.get(letter, letter) for letter in word)

    def _expand(self, pattern: str) -> str:
        return _REFERENCE.sub(
            lambda name: _BUILT_IN.get(name[1]) or f"(?:{self._expand(self._words[name[1]])})", pattern
        )

    def _compile(self, pattern: str, flags: int = 0, space: str = " ") -> re.Pattern[str]:
        return re.compile(_SPELLED.sub(lambda found: self._any_spelling(found[0], space), self._expand(pattern)), flags)

    def _any_spelling(self, written: str, space: str) -> str:
        """A space, a letter, a character class or a look-behind, widened to every way of typing it."""
        if written == " ":
            return space
        if written[0] == "(":  # A look-behind must keep its width.
            return _NOT_ASCII.sub(lambda found: self._any_spelling(f"[{found[0].strip('[]')}]", space), written)
        if written[0] == "[":
            others = (self._spellings.get(letter, "") for letter in written)
            return f"{written[:-1]}{''.join(other for other in others if len(other) == 1)}]"
        forms = dict.fromkeys((written, self._respell(written), unaccented(written)))
        if len(forms) == 1:
            return written
        return f"[{''.join(forms)}]" if all(len(form) == 1 for form in forms) else f"(?:{'|'.join(forms)})"


def _sections(source: str) -> dict[str, list[tuple[str, str]]]:
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
    entries: list[tuple[str, str]] = []
    for line in source.replace("\n    ", "").splitlines():
        if line.startswith("["):
            entries = sections[line.strip("[]")]
        elif line and not line.startswith("#"):
            head, body = line.split(" = ", 1)
            entries.append((head, body))
    return sections


@cache
def grammars() -> dict[str, Grammar]:
    """Every language, by its code."""
    folder = files("hermes_synapse.memory.extraction") / "languages"
    shared = (folder / "shared.txt").read_text("utf-8")
    sources = {
        language.name: "\n".join(file.read_text("utf-8") for file in language.iterdir() if file.name.endswith(".txt"))
        for language in folder.iterdir()
        if language.is_dir()
    }
    return {code: Grammar(code, shared + sources[code]) for code in sorted(sources)}


def words(text: str) -> set[str]:
    """The words of `text`, in lower case. Each Chinese character counts as one."""
    if text.isascii():
        return set(text.translate(_ASCII_LETTERS).split())
    return set(_WORD.findall(unicodedata.normalize("NFC", text.lower())))


def cued(text: str) -> list[Grammar]:
    """The languages that have a cue word in `text`. The rules of the others are not tried."""
    return _cued_by(words(text))


def _cued_by(found: set[str]) -> list[Grammar]:
    return [grammar for grammar in grammars().values() if not grammar.cues.isdisjoint(found)]


def likeliest(found: set[str]) -> list[Grammar]:
    """The cued languages that a sentence of these words may be in: "so" and "me" do not make English Portuguese."""
    return likeliest_of(_cued_by(found), found)


def likeliest_of(candidates: list[Grammar], found: set[str]) -> list[Grammar]:
    """Those of `candidates` that no other language outdoes in everyday words."""
    if not candidates:
        return candidates
    evidence = {code: len(grammar.everyday & found) for code, grammar in grammars().items() if grammar.space}
    most = max(evidence.values())
    return [grammar for grammar in candidates if evidence.get(grammar.code, most) == most]
