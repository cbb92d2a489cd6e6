"""Finds the sentences of a message that its writer speaks, leaving out code, quotations and replied-to text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import zip_longest

LONG_MESSAGE = 20_000
"""Nobody types more than this. The middle of a longer message is taken for pasted text."""
_EDGE = 2_000
_LONG_SENTENCE = 1_000

# Most messages are one line of plain words, and are spared the slower patterns below.
_MARKUP = re.compile(r"[^\w ,.!?%&/+，。！？、-](?<!\w['’])")

# An unclosed block runs to the end, so that no opening is scanned from twice.
_BLOCK = re.compile(
    r"""(```|~~~|\"\"\").*?(?:\1|\Z)
    | \[Replying\ to[^\]\n"]{0,60}".*?(?:"\]\s|\Z)
    | \[(?:Replying\ to|In\ reply\ to|Quoting)\b.*?(?:\[/\w{1,20}\]|\Z)
    | <(blockquote|quote|pre|code|document|file|email|article|context|system[\w-]{0,20})\b[^<>]{0,200}>.*?(?:</\2>|\Z)
    | ^(?:-{2,20}\ ?(?:Forwarded|Original|Begin)|Begin\ forwarded|\[Forwarded|(?:From|Von|De|发件人)[:：][^\n]{0,80}@).*
    | ^(?:>|\t|\ {4}|\ {1,3}>|\#|//|\$\ |\|)[^\n]*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_QUOTATION = re.compile(
    r"""„[^„“”"]*[“”"]? | “[^“”]*”? | (?<!\d)"[^"]*"? | «[^«»]*»? | »[^«»]*«
    | 「[^「」]*」? | 『[^『』]*』? | 《[^《》]*》
    | `[^`\n]*` | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,500}['’](?!\w)""",
    re.VERBOSE,
)
# A full stop ends nothing after an initial or a title, or in a German ordinal ("3. Mai", "der 2. Liga").
_SENTENCE_END = re.compile(
    r"""([.!?。！？…\n]
        (?: (?<!\.) [!?。！？…\n]*
          | (?=[\s\u3400-\u9fff]|$) (?<!\b[A-Z]\.) (?<!\b(?:[DMSJ]r|St|vs)\.) (?<!\b(?:[MD]r[sa]|e\.g|i\.e)\.)
            (?!(?<=\d\.)\ (?i:(?:Jan|Febr?)(?:uar)?|März|April|Mai|Ju[nl]i|Aug(?:ust)?|(?:Sept?|Nov|Dez)(?:ember)?
                |Okt(?:ober)?|Apr|Klasse|Semester|Lehrjahr|Jahr|Monat|Woche|SSW|Stock|Etage|Kind|FC|FSV)\b)
            (?!(?: (?<=\b(?:de[nmr]|die|zu[mr]|vom)\ \d\.) | (?<=\b(?:de[nmr]|die|zu[mr]|vom)\ \d\d\.) )
                \ (?!(?i:ich|wir|du|es|mein\w*|d(?:er|ie|as|a|ann)|und|aber|bitte|danke|kannst|w(?:as|ie|o|ann))\b)\w)
        ))""",
    re.VERBOSE,
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)、]) ")
_DECORATION = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]+|[:;]-?[()D](?!\\w)|\\*\\*")

# Inside a quotation, whatever would end a sentence or a clause is swapped for a private-use character.
_BREAKS = " \n.,;:!?。，；：！？、…—–我"
_STAND_INS = "".join(chr(0xF700 + index) for index in range(len(_BREAKS)))
_SEAL = str.maketrans(_BREAKS, _STAND_INS)
_UNSEAL = str.maketrans(_STAND_INS, _BREAKS.replace("\n", " "))
# In a message, these would pass for stand-ins or for the marks of adverbs.
_RESERVED = re.compile(f"[\x01-\x05{_STAND_INS}]")


def sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, with its quotations sealed into single words, and whether it ends in a question mark."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").lstrip("\ufeff")
    if _MARKUP.search(text) or not text[:1].isalnum():
        text = _BLOCK.sub("\n", _RESERVED.sub(" ", text))
        text = _QUOTATION.sub(lambda quoted: quoted[0].translate(_SEAL), text)
        text = _DECORATION.sub(" ", text)
    if len(text) > LONG_MESSAGE:  # The sentences at the two cuts are incomplete.
        parts = _SENTENCE_END.split(text[:_EDGE])[:-1] + _SENTENCE_END.split(text[-_EDGE:])[2:]
    else:
        parts = _SENTENCE_END.split(text)
    for sentence, end in zip_longest(parts[::2], parts[1::2], fillvalue=""):
        if len(sentence) <= _LONG_SENTENCE and (words := sentence.split()):
            yield _BULLET.sub("", " ".join(words)), "?" in end or "？" in end


def unseal(text: str) -> str:
    return text if text.isascii() else text.translate(_UNSEAL)
