import dataclasses
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.quality.extraction import LANGUAGES, case_rows, cases
from hermes_synapse.errors import InputError
from hermes_synapse.memory.extraction import extract_facts, read
from hermes_synapse.memory.extraction.grammar import grammars, unaccented
from hermes_synapse.memory.extraction.statement import SLOTS
from hermes_synapse.text.fence import fence

DURABLE = {language: cases(language)["durable"] for language in LANGUAGES}


def summary(text):
    return "; ".join(f"{fact.slot} {'+' if fact.positive else '-'}{fact.value}" for fact in extract_facts(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My name is Ana, I'm 34 and I live in Porto.", "name +Ana; age +34; residence +Porto"),
        ("I drive a Volvo and I play the cello.", "does +drive a Volvo; does +play the cello"),
        ("Ich fahre einen Golf", "does +fahre einen Golf"),
        ("我会弹钢琴", "does +会弹钢琴"),
        ("I'm a backend engineer at Acme", "occupation +backend engineer; employer +Acme"),
        ("I like tea but not coffee", "likes +tea; likes -coffee"),
        ("I don't like tea or coffee", "likes -tea; likes -coffee"),
        ("I like cats and dogs", "likes +cats; likes +dogs"),
        ("I like hiking and horror films", "likes +hiking and horror films"),
        ("I love fish and chips", "likes +fish and chips"),
        ("I like films that don't drag", "likes +films that don't drag"),
        ("I'm vegan and allergic to nuts", "diet +vegan; allergy +nuts"),
        ("I dislike crowds and prefer quiet places", "likes -crowds; likes +quiet places"),
        ("I really can’t stand olives at all", "likes -olives"),
        ("I have zero interest in golf", "likes -golf"),
        ("Actually, I live in Braga, not Porto", "residence +Braga"),
        ("I'm not allergic to nuts", "allergy -nuts"),
        ("Boats make me seasick", "likes -Boats"),
        ("I use `uv` for everything", "uses +`uv`"),
        ('I love "Wait, Wait. Don\'t Tell Me"', 'likes +"Wait, Wait. Don\'t Tell Me"'),
        ("I'm vegan, so find me a restaurant", "diet +vegan"),
        ("Can you find me a restaurant, since I'm vegan?", "diet +vegan"),
        ("我喜欢用 Python 写脚本，更快，不喜欢重型框架", "likes +用 Python 写脚本; likes -重型框架"),
        ("我喜欢用Python，不容易出错", "likes +用Python"),
        ("我喜欢不辣的菜", "likes +不辣的菜"),
        ("我对跑车没有任何兴趣", "likes -跑车"),
        ("香菜我不吃", "consumes -香菜"),
        ("我受不了噪音", "likes -噪音"),
        ("我住在成都", "residence +成都"),
        ("我對花生過敏，幫我找餐廳", "allergy +花生"),
        ("我在协和医院当护士", "employer +协和医院; occupation +护士"),
        ("Gosto de Python, mas não gosto de Java", "likes +Python; likes -Java"),
        ("nao gosto de coentro", "likes -coentro"),
        ("Meu nome e Ana", "name +Ana"),
        ("Não moro mais no Porto", "residence -Porto"),
        ("Sou enfermeira no Hospital da Luz", "occupation +enfermeira; employer +Hospital da Luz"),
        ("Sou alérgico a pólen e a ácaros", "allergy +pólen; allergy +ácaros"),
        ("Não abro mão de café", "likes +café"),
        ("Ich mag Tee, aber keinen Kaffee", "likes +Tee; likes -Kaffee"),
        ("Ich mag weder Tee noch Kaffee", "likes -Tee; likes -Kaffee"),
        ("Fleisch esse ich nicht", "consumes -Fleisch"),
        ("Da ich Veganer bin, brauche ich ein Rezept", "diet +Veganer"),
        ("Seit 2020 wohne ich in Köln", "residence +Köln"),
        ("Ich heisse Jonas und habe am 3. Mai Geburtstag", "name +Jonas; birthday +3. Mai"),
        ("ich habe am 3. mai geburtstag", "birthday +3. mai"),
        ("Ich mag Filme, die nicht zu lang sind", "likes +Filme, die nicht zu lang sind"),
        ("Ich kann Koriander nicht ausstehen", "likes -Koriander"),
        ("I live in Oslo. Gosto de chá. 我喜欢猫。", "residence +Oslo; likes +chá; likes +猫"),
    ],
)
def test_statements_get_their_slot_polarity_and_value(text, expected):
    assert summary(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我喜欢用 Python 写脚本，更快，不喜欢重型框架", ["我喜欢用 Python 写脚本", "我不喜欢重型框架"]),
        ("Well, I love tea and hate milk, thanks!", ["I love tea", "I hate milk"]),
        ("Denk dran, dass ich in Bonn wohne.", ["Ich wohne in Bonn"]),
        ("Bin Veganer", ["Ich bin Veganer"]),
        ("Love tea", ["I love tea"]),
        ("Adoro chá e café", ["Adoro chá", "Adoro café"]),
    ],
)
def test_each_text_can_be_read_alone(text, expected):
    assert [str(fact) for fact in extract_facts(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I live in Porto, right?",
        "Is it true that I live in Porto and I like tea?",
        "```\nI like tea\n```",
        "```\nI like tea",
        "    I like tea",
        'print("I like tea")',
        '[Replying to: "She said "hi". I love pasta."]\n\nok',
        "[Replying to Ana id:7]\nI love pasta.\n[/Replying]\nok",
        "---------- Forwarded message ---------\nI live in Rome.",
        "<email>\nI live in Rome.\n</email>",
        "Tom: I live in Leeds\nAnn: I love tea",
        "Proofread this:\n\nI live in Rome. I love pasta.",
        "My friend told me, I love sushi",
        "Let's role play. I am a knight and I love dragons.",
        "Write a story where I live in Paris and I love wine",
        "I might move to Braga",
        "“我住在厦门。我喜欢海。”",
        "Er schrieb: Ich wohne in Ulm. Ich mag Bier.",
        "Imagina que sou médico. Moro em Faro.",
        f"I like tea\n{fence('I live in Porto')}",
    ],
)
def test_nothing_is_learned_from_words_that_are_not_the_writers_own_claim(text):
    assert read(text) == ((), ())


@pytest.mark.parametrize(
    "quoted",
    ['[Replying to: "I live in Rome."]\n', "> I live in Rome", "```\nI live in Rome\n```", '"I live in Rome."'],
)
def test_own_words_after_a_quotation_count(quoted):
    assert summary(f"{quoted}\nI live in Oslo") == "residence +Oslo"


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("Please remember that the VPN needs port 443.", "the VPN needs port 443"),
        ("Can you remember that I like tea, please?", "I like tea"),
        ("Merke: Der Server steht in Ulm", "Der Server steht in Ulm"),
        ("Denk dran, das Backup läuft nachts", "das Backup läuft nachts"),
        ("Lembra-te de que o portão abre para fora", "o portão abre para fora"),
        ("记住：测试库的端口是5433", "测试库的端口是5433"),
    ],
)
def test_whatever_follows_remember_is_a_fact(text, content):
    facts, (directive,) = read(text)
    assert (directive.action, directive.text, directive.statements) == ("remember", content, facts)
    assert [fact.text.lower() for fact in facts] == [content.lower()]


@pytest.mark.parametrize(
    "text",
    [
        "Forget that I live in Porto",
        "Vergiss, dass ich in Porto wohne",
        "Esquece que moro no Porto",
        "忘掉我住在波尔图",
    ],
)
def test_forget_names_a_fact_without_teaching_it(text):
    facts, (directive,) = read(text)
    assert facts == ()
    assert (directive.action, [fact.topic for fact in directive.statements]) == ("forget", ["porto"])


@pytest.mark.parametrize(
    "text", ["Forget it", "Vergiss es", "Esquece isso", "Don't forget to call mum", "Do you remember that I like tea?"]
)
def test_figures_of_speech_and_to_dos_are_no_directives(text):
    assert read(text) == ((), ())


@pytest.mark.parametrize("text", ["remember that -", "remember: ,", "Merke: -", "记住：、", "remember \uf703"])
def test_a_request_to_remember_only_punctuation_gives_nothing(text):
    assert read(text) == ((), ())


def test_the_characters_that_the_reader_uses_as_marks_mean_nothing_in_a_message():
    assert summary("I \x03 like tea") == "likes +tea"
    assert summary("My name is \uf703") == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gosto de gatos e não de cães", "likes +gatos; likes -cães"),
        ("Ich mag Tee, Kaffee aber nicht", "likes +Tee; likes -Kaffee"),
        ("Ohne Kaffee geht bei mir gar nichts", "likes +Kaffee"),
        ("凡是含有酒精的饮料，我都不喝", "consumes -含有酒精的饮料"),
    ],
)
def test_an_object_keeps_its_own_verb_and_sign(text, expected):
    assert summary(text) == expected


@pytest.mark.parametrize(
    "text", ["Mit Mathe stehe ich auf Kriegsfuß", "Nunca me dei bem com matemática", "打死我也不吃榴莲"]
)
def test_an_attitude_that_fits_no_rule_is_kept_whole(text):
    assert [(fact.slot, fact.text) for fact in extract_facts(text)] == [("opinion", text)]


def test_a_run_of_adverbs_that_divides_in_many_ways_is_read():
    """A pattern that tried every division would run into the time limit of the test."""
    assert summary(f"茶我{'从来不' * 60}x。我喜欢猫").endswith("likes +猫")


def test_the_model_labelled_cases_meet_the_targets():
    assert [row for row in case_rows() if not row.met] == []


@pytest.mark.parametrize(
    "variant",
    [str.lower, unaccented, lambda text: unicodedata.normalize("NFD", text), lambda text: f"\ufeff{text}\r\n"],
    ids=["lower case", "no accents", "decomposed", "BOM and CRLF"],
)
@pytest.mark.parametrize("language", LANGUAGES)
def test_other_ways_of_typing_lose_next_to_nothing(language, variant):
    found = [text for text in DURABLE[language][::4] if extract_facts(text)]
    assert sum(not extract_facts(variant(text)) for text in found) <= len(found) // 50


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data())
def test_any_mixture_of_words_gives_well_formed_statements(data):
    language = data.draw(st.sampled_from(LANGUAGES))
    text = data.draw(st.sampled_from(DURABLE[language]))
    cut = data.draw(st.integers(0, len(text)))
    for fact in extract_facts(text[:cut] + data.draw(st.text("İß\x00\x03\"'“,; 我\n\ud800", max_size=4)) + text[cut:]):
        assert fact.text.strip()
        assert fact.value.strip()
        assert fact.kind == SLOTS[fact.slot.partition(":")[0]].kind


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_file_names_only_known_slots(language):
    grammar = grammars()[language]
    named = {head[:-1] for section in ("rules", "likely", "possible") for head, _ in grammar._sections[section]}
    named |= {slot for slot, _ in grammar.table("questions")}
    assert named - {"skip"} <= set(SLOTS)


def test_statements_are_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        extract_facts("I like tea")[0].text = "other"


def test_text_that_is_no_string_is_refused():
    with pytest.raises(InputError, match="bytes"):
        extract_facts(b"I like tea")
