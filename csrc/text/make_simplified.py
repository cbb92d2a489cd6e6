"""Writes simplified.inc from the Unihan database: python csrc/text/make_simplified.py FOLDER

FOLDER holds Unihan_Variants.txt and Unihan_OtherMappings.txt, from Unicode's Unihan.zip or Debian's unicode-data.
LICENSE-UNICODE has their terms. When the result changes, raise `_RULES` in text/tokens.py, which makes stores rebuild
their indexes.
"""

import re
import sys
import textwrap
from pathlib import Path

# The common block, as in unicode.c. Simplified forms beyond the basic plane are too rare to be typed.
TRADITIONAL, SIMPLIFIED = range(0x4E00, 0xA000), range(0x3400, 0xA000)
# Everyday characters for which Unihan has no form, or not the one in use. Model-labelled.
USUAL = "妳你 牠它 佈布 佔占 餵喂 遊游 讚赞 託托 痠酸 唸念 嚐尝 姪侄 兇凶 嚮向"
USUAL += " 祕秘 昇升 噁恶 彿佛 癒愈 瞇眯 燉炖 豔艳 鬨哄 揹背"


def field(unihan, name):
    """For each character that has the field, the characters that it names."""
    found = re.findall(rf"^U\+(\w+)\t{name}\t(.*)", unihan, re.MULTILINE)
    return {int(first, 16): [int(other, 16) for other in re.findall(r"U\+(\w+)", others)] for first, others in found}


def simplified_forms(unihan):
    """A character that simplified text also keeps in some words (乾, 著) is folded too, so that all spellings meet."""
    forms = {}
    for point, variants in field(unihan, "kSimplifiedVariant").items():
        if usable := [variant for variant in variants if variant != point and variant in SIMPLIFIED]:
            forms[point] = usable[0]
    # Unihan files 週 and 爲 as mere variants. The mainland's standard list (kTGH) tells which one is written there.
    standard, simple = field(unihan, "kTGH"), dict(forms)
    for name in ("kZVariant", "kSemanticVariant"):
        for point, variants in field(unihan, name).items():
            usable = [form for variant in variants if (form := simple.get(variant, variant)) in standard]
            if point not in standard and usable and usable[0] in SIMPLIFIED:
                forms.setdefault(point, usable[0])
    forms |= {ord(first): ord(second) for first, second in USUAL.split()}
    # Folding twice must change nothing more.
    return {point: forms.get(form, form) for point, form in forms.items() if point in TRADITIONAL}


def source(unihan):
    version = re.search(r"Unicode version: (\S+)", unihan)[1]
    entries = " ".join(f"[{p - TRADITIONAL.start}]={form:#x}," for p, form in sorted(simplified_forms(unihan).items()))
    header = [
        f"/* Written by make_simplified.py. Do not edit. A modified extract of Unihan {version},",
        " * copyright Unicode, Inc.: see LICENSE-UNICODE. */",
    ]
    return "\n".join([*header, *textwrap.wrap(entries, 120), ""])


if __name__ == "__main__":
    files = (Path(sys.argv[1], f"Unihan_{name}.txt") for name in ("Variants", "OtherMappings"))
    table = source("".join(file.read_text(encoding="utf-8") for file in files))
    Path(__file__).with_name("simplified.inc").write_text(table, encoding="ascii", newline="\n")
