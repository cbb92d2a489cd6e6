import pytest

from hermes_synapse import extract_facts


@pytest.mark.parametrize(
    ("text", "slot", "positive"),
    [
        ("We don't have a dishwasher", "has", False),
        ("We homeschool our kids", "does", True),
        ("I'm no good at maths", "trait", False),
        ("My commute is 45 minutes", "detail", True),
        ("Dairy wrecks my stomach", "opinion", True),
        ("Lidero um time de seis engenheiros", "does", True),
        ("Ich habe keinen Uniabschluss", "has", False),
        ("我是化学博士", "trait", True),
    ],
)
def test_a_statement_in_no_known_wording_counts_by_its_grammar(text, slot, positive):
    assert [(fact.slot, fact.positive) for fact in extract_facts(text)] == [(slot, positive)]


@pytest.mark.parametrize(
    ("lasting", "passing"),
    [
        ("My kitchen is tiny", "My kitchen is tiny today"),
        ("I have a telescope", "I have a question"),
        ("Tenho um telescópio", "Tenho uma dúvida"),
        ("Ich leite ein Team", "Ich leite dir die Mail weiter"),
        ("我的英文不太好", "我的代码不太好"),
    ],
)
def test_a_sign_of_the_moment_or_of_the_work_in_hand_tells_like_clauses_apart(lasting, passing):
    assert extract_facts(lasting)
    assert not extract_facts(passing)


@pytest.mark.parametrize(
    ("statement", "request_", "lasting"),
    [
        ("I have a pile of receipts.", "Sort them by date.", "I have a mortgage."),
        ("Ich koche für sechs Leute.", "Rechne das Rezept um.", "Ich koche immer für sechs Leute."),
    ],
)
def test_beside_a_request_a_statement_needs_a_sign_that_it_lasts(statement, request_, lasting):
    assert extract_facts(statement)
    assert not extract_facts(f"{statement} {request_}")
    assert not extract_facts(f"{request_} {statement}")
    assert extract_facts(f"{lasting} {request_}")


@pytest.mark.parametrize(
    "text",
    [
        "Whenever you write code, add type hints",
        "Quando eu colar um erro, me dá só a correção",
        "Du kannst mich duzen",
        "别每次回答都道歉",
    ],
)
def test_a_standing_order_is_an_instruction(text):
    assert [fact.kind for fact in extract_facts(text)] == ["instruction"]
