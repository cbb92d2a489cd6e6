import runpy
import sqlite3
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError
from hermes_synapse.text.tokens import index_version, joined_terms, keywords, query_terms, simplified, terms, tokenize

pytestmark = pytest.mark.native

GENERATOR = Path(__file__).parents[2] / "csrc" / "text" / "make_unicode.py"
PIECES = [
    "get",
    "User",
    "HTTP",
    "a",
    "Z",
    "09",
    "x" * 61,
    " ",
    "  ",
    ".",
    "_",
    "@[`{/:",
    "\0",
    "\x10",
    "é",
    "ß",
    "\xff",
]
PIECES += ["\u0301", "’", "杭", "州", "鸡", "\u8041", "\u0141", "😀", "\U00010041", "\ud800"]
mixed_texts = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, WORLD!", "hello world"),
        ("Straße Größe STRASSE", "strasse grosse strasse"),
        ("Ação ac\u0327a\u0303o", "acao acao"),
        ("Ｒｅｄｉｓ１２ ﬁle Łódź İstanbul", "redis12 file lodz istanbul"),
        ("ПРИВЕТ Οδός", "привет οδοσ"),
        ("Donau\u00addampfer", "donaudampfer"),
        ("去杭州", "去 去杭 杭 杭州 州"),
        ("杭，州 市", "杭 州 市"),
        ("部署redis缓存", "部 部署 署 redis 缓 缓存 存"),
        ("src/user_model.py --force .env ab-12 09:30", "src user model py force env ab 12 09 30"),
        ("getUserName", "getusername get user name"),
        ("FileNotFoundError", "filenotfounderror file not found error"),
        ("GitHub iPhone macOS PostgreSQL", "github iphone macos postgresql"),
        ("a\0b\ud800c😀d", "a b c d"),
        ("x" * 1000, "x" * 64),
        (" " * 10_000 + "late", "late"),
        ("", ""),
    ],
)
def test_words_are_cut_and_folded(text, expected):
    assert tokenize(text) == tokenize(text, portable=True) == expected.split()


@given(mixed_texts | st.text(), st.sampled_from([1, 1, 40]))
def test_the_vector_path_agrees_with_the_portable_one(text, repeats):
    assert tokenize(text * repeats) == tokenize(text * repeats, portable=True)


@given(st.text(st.characters(max_codepoint=0x24F, categories=["L", "Nd", "Zs"])).map(str.lower))
def test_composed_and_decomposed_accents_give_the_same_words(text):
    assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(text)


def test_every_character_folds_as_the_generator_says():
    rules = runpy.run_path(str(GENERATOR))
    # Unicode 3.2 is the one version that every Python has.
    old = [chr(p) for p in range(0x10000) if unicodedata.ucd_3_2_0.category(chr(p)) in ("Lu", "Ll", "Nd")]
    simple = [char for char in old if rules["is_letter"](char) and len(rules["fold"](char)) == 1]
    assert tokenize(" ".join(simple)) == [rules["fold"](char) for char in simple]


@pytest.mark.parametrize(
    ("traditional", "simple"),
    [
        ("我們下週去臺灣開會", "我们下周去台湾开会"),
        ("爲什麼頭髮還沒乾", "为什么头发还没干"),
        ("妳在裏面玩遊戲嗎 🙂", "你在里面玩游戏吗 🙂"),
    ],
)
def test_traditional_chinese_gives_the_words_of_simplified(traditional, simple):
    assert simplified(traditional) == simple
    assert terms(traditional) == terms(simple)


def test_simplifying_twice_changes_nothing_more():
    once = simplified("".join(map(chr, range(0x3000, 0x10100))))
    assert simplified(once) == once
    assert tokenize("\uf902") == tokenize("车")  # a compatibility form of 車


def test_any_code_point_gives_valid_words():
    assert all(word.encode() for word in tokenize("".join(map(chr, range(0, sys.maxunicode + 1, 7)))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the plan for the garden?", "plan garden"),
        ("Wo ist die Katze mit dem Ball?", "katze ball"),
        ("Eu não vou com os gatos", "gatos"),
        ("The war made the man die", "war made man die"),
        ("我的猫", "的猫 猫"),
    ],
)
def test_keywords_leave_out_the_stop_words_of_the_texts_language(text, expected):
    assert keywords(text) == expected.split()


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("painting", "She painted the fence"),
        ("What did she buy?", "She bought it"),
        ("Katze", "Ich habe zwei Katzen"),
        ("Wo ist das Haus?", "Die Häuser sind alt"),
        ("Mueller", "Das ist Herr Müller"),
        ("reunião", "Não gosto de reuniões"),
        ("Quando foi a viagem?", "Minhas viagens"),
        ("configurar", "Não sei a configuração"),
        ("杭州", "下个月去杭州出差"),
        ("redis", "记得部署redis缓存"),
        ("user service", "Restart the UserService"),
        ("don't", "fix the .env loader, don't use --force"),
        ("war", "Das war gut"),
    ],
)
def test_a_query_meets_other_forms_of_its_words(query, text):
    assert set(query_terms(query)) & set(terms(text))


FRAMES = ["{}", "what is the {}", "das ist nicht {}", "você não tem {}", "这是{}吗"]


@given(st.text("abcdeilmnorstuzäçõ", min_size=4), st.sampled_from(FRAMES), st.sampled_from(FRAMES))
def test_a_word_meets_itself_whatever_the_languages_around_it(word, asked, stored):
    in_english = set(query_terms(f"the {word}"))
    assert in_english <= set(terms(stored.format(word)))
    assert not in_english or set(query_terms(asked.format(word))) & set(terms(stored.format(word)))


def test_english_words_are_not_merged_by_the_other_stemmers():
    assert not set(query_terms("what is her career")) & set(terms("the car and the care"))


def test_a_large_batch_gives_what_single_calls_give():
    kinds = ["The cats ran home", "Die Katzen sind müde", "", "the", "下个月去杭州", "as reuniões"]
    assert joined_terms(kinds * 2001) == [" ".join(terms(text)) for text in kinds] * 2001


@given(mixed_texts)
def test_fts5_takes_the_terms_as_they_are(text):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(terms, tokenize=ascii)")
    db.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, row)")
    db.execute("INSERT INTO t VALUES (?)", joined_terms([text]))
    assert {term for (term,) in db.execute("SELECT term FROM v")} == set(terms(text))
    db.close()


def test_the_index_version_names_the_stemmer():
    import Stemmer

    assert Stemmer.version() in index_version()


@pytest.mark.parametrize("call", [tokenize, keywords, terms, query_terms])
def test_anything_but_a_str_is_refused(call):
    with pytest.raises(InputError, match="must be a str, not bytes"):
        call(b"text")
