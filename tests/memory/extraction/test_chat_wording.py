import pytest

from hermes_synapse import extract_facts


def texts(message):
    return [fact.text for fact in extract_facts(message)]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Mom of 3, need quick dinner ideas", "I am a mom of 3"),
        ("hi, retired teacher looking for a hobby", "I am a retired teacher"),
        ("electrician here, which boots last?", "I am an electrician"),
        ("Mãe de dois, preciso de ideias", "Sou mãe de dois"),
        ("Krankenschwester im Nachtdienst, wie schlafe ich besser?", "Ich bin Krankenschwester im Nachtdienst"),
        ("海鲜过敏，帮我看看菜单", "我海鲜过敏"),
    ],
)
def test_a_message_may_open_with_a_description_that_has_no_subject(message, expected):
    assert texts(message) == [expected]


@pytest.mark.parametrize(
    "message",
    [
        "teacher",
        "Write about three people: a nurse, retired teacher, and a boy",
        "python developer, write a job ad for that",
        "程序员，用英语怎么说",
    ],
)
def test_such_words_elsewhere_or_as_a_term_describe_nobody(message):
    assert texts(message) == []


def test_an_opening_gets_no_subject_from_another_language():
    assert texts("Não sou professor, sou enfermeiro") == ["Não sou professor", "Sou enfermeiro"]
    assert texts("Ich bin Student, was kostet das?") == ["Ich bin Student"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("i live in leeds what should i visit", "I live in leeds"),
        ("moro em faro o que posso visitar", "Moro em faro"),
        ("ich wohne in ulm was empfiehlst du", "Ich wohne in ulm"),
        ("我住在成都你有什么建议", "我住在成都"),
    ],
)
def test_a_request_ends_a_statement_without_punctuation(message, expected):
    assert texts(message) == [expected]


@pytest.mark.parametrize(
    ("order", "question"),
    [
        ("Can you always give the summary first?", "Can you give the summary first?"),
        ("Pode sempre mandar o resumo primeiro?", "Pode mandar o resumo primeiro?"),
        ("Kannst du immer zuerst die Kurzfassung geben?", "Kannst du zuerst die Kurzfassung geben?"),
        ("能不能以后别用表格？", "能不能别用表格？"),
    ],
)
def test_a_standing_order_may_be_put_as_a_question(order, question):
    assert [fact.kind for fact in extract_facts(order)] == ["instruction"]
    assert texts(question) == []


def test_a_german_verb_may_lack_its_subject_and_its_ending():
    assert texts("Leb seit sechs Jahren in Schweden") == ["Ich lebe seit sechs Jahren in Schweden"]
    assert texts("Spiele am Wochenende Bass") == ["Ich spiele am Wochenende Bass"]
    assert texts("Spiele entspannte Musik") == []
