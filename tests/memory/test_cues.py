from configparser import ConfigParser
from pathlib import Path

import pytest

from benchmarks.quality.facts import LANGUAGES
from hermes_synapse.memory import domains
from hermes_synapse.memory.domains import lexicon

SHARED = {"within", "detail", "slots"}
OPTIONS = {"asks", "names", "members", "suffixes", "hints", "label"}


def cue_file(language):
    file = ConfigParser(interpolation=None)
    file.read(Path(domains.__file__).with_name("cues") / f"{language}.ini", "utf-8")
    return {name: dict(file[name]) for name in file.sections() if "." in name}


def themes(text):
    return lexicon({}).themes(lexicon({}).words(text))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_the_same_themes_and_only_known_options(language):
    file = cue_file(language)
    assert list(file) == list(cue_file("en"))
    assert set().union(*file.values()) <= OPTIONS | (SHARED if language == "en" else set())


def test_a_narrow_theme_lies_within_one_that_lies_within_none():
    broader = lexicon({}).broader
    assert set(broader.values()) <= cue_file("en").keys() - broader.keys()


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_listed_member_puts_a_fact_under_its_theme(language):
    listed = [
        (entry, theme)
        for theme, options in cue_file(language).items()
        for name in options.keys() & {"names", "members"}
        for entry in options[name].split(",")
    ]
    assert [(entry, theme) for entry, theme in listed if theme not in themes(entry)] == []


@pytest.mark.parametrize(
    ("text", "theme"),
    [
        ("two whippets", "biography.pet"),
        ("enalapril", "biography.medicine"),
        ("20mg a day", "biography.medicine"),
        ("Reisegepäckversicherung", "biography.insurance"),
        ("Ich brauche Hundeshampoo", "biography.dog"),
    ],
)
def test_the_shape_of_an_unlisted_word_shows_its_theme(text, theme):
    assert theme in themes(text)


@pytest.mark.parametrize(
    "text", ["Ich habe Interesse", "Die Automatisierung ist fertig", "Ich kenne Hoffmann", "Não vi os outros", "cares"]
)
def test_letters_that_spell_a_cue_by_chance_give_no_theme(text):
    assert themes(text) == set()
