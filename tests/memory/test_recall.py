import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.quality.facts import LANGUAGES, outcomes
from hermes_synapse import InputError
from hermes_synapse.memory import Memory
from tests.support.embedder import SMALL_MODEL
from tests.support.memories import configured, tell, texts
from tests.support.platforms import import_unportable

# Model-labelled: what a person says, and questions with a word of the fact that should come first.
PEOPLE = {
    "en": (
        "My name is Ana. I moved to Braga. I work as a nurse. I am allergic to walnuts. I like tea. I hate cilantro. "
        "I have a dog called Rex. I use Neovim. I prefer short answers. My favourite colour is green. I love hiking.",
        {
            "where do I live?": "Braga",
            "Which city am I in these days?": "Braga",
            "Where does the user live": "Braga",
            "what's my name": "Ana",
            "What do I do for a living?": "nurse",
            "job": "nurse",
            "do I have any allergies?": "walnuts",
            "walnut": "walnuts",
            "what do I like to drink?": "tea",
            "what do I dislike?": "cilantro",
            "what food don't I like?": "cilantro",
            "What is my dog's name?": "Rex",
            "any pets?": "Rex",
            "which editor do I use?": "Neovim",
            "how should you answer me?": "short",
            "what's my favorite color?": "green",
            "what are my hobbies?": "hiking",
            "Wo wohne ich?": "Braga",
            "我住在哪里？": "Braga",
        },
    ),
    "pt": (
        "Chamo-me Rui. Mudei-me para Braga. Trabalho como enfermeiro. Sou alérgico a nozes. Gosto de chá. "
        "Tenho dois gatos. Uso o Firefox. Prefiro respostas curtas.",
        {
            "Onde é que eu moro?": "Braga",
            "onde vivo": "Braga",
            "Como me chamo?": "Rui",
            "Qual é a minha profissão?": "enfermeiro",
            "Tenho alguma alergia?": "nozes",
            "O que gosto de beber?": "chá",
            "Tenho animais de estimação?": "gatos",
            "gato": "gatos",
            "Que navegador uso?": "Firefox",
            "where do I live?": "Braga",
        },
    ),
    "de": (
        "Ich heiße Jonas. Ich bin nach Köln gezogen. Ich arbeite als Lehrer. Ich bin allergisch gegen Erdnüsse. "
        "Ich trinke gern Kaffee. Ich habe eine Katze. Meine Lieblingsfarbe ist Blau. Ich nutze Linux.",
        {
            "Wo wohne ich?": "Köln",
            "In welcher Stadt lebe ich?": "Köln",
            "Wie heiße ich?": "Jonas",
            "Was mache ich beruflich?": "Lehrer",
            "Habe ich Allergien?": "Erdnüsse",
            "Habe ich eine Erdnussallergie?": "Erdnüsse",
            "Was ist mein Lieblingsgetränk?": "Kaffee",
            "Habe ich Haustiere?": "Katze",
            "Welche Farbe mag ich?": "Blau",
            "Welches Betriebssystem nutze ich?": "Linux",
        },
    ),
    "zh": (
        "我叫李明。我搬到了杭州。我是一名工程师。我对花生过敏。我喜欢喝绿茶。我养了一只猫。我喜欢用Python写脚本。我不喜欢重型框架。",
        {
            "我住在哪里？": "杭州",
            "我现在在哪个城市": "杭州",
            "杭州": "杭州",
            "我叫什么名字？": "李明",
            "我是做什么工作的？": "工程师",
            "我对什么过敏？": "花生",
            "我喜欢喝什么？": "绿茶",
            "茶": "绿茶",
            "我有宠物吗": "猫",
            "脚本": "Python",
            "python": "Python",
            "框架": "框架",
            "我讨厌什么": "框架",
        },
    ),
}
UNRELATED = [
    "What is the capital of France?",
    "where do penguins live?",
    "Can you tell me how photosynthesis works?",
    "What's the weather like?",
    "what time is it",
    "Do I like opera?",
    "Which car do I drive?",
    "Where does my sister live?",
    "my build does not work",
    "I want to move this function to another file",
    "quantum chromodynamics",
    "Qual é a capital da Austrália?",
    "Wie hoch ist der Eiffelturm?",
    "Wie wird das Wetter morgen?",
    "法国的首都是哪里？",
    "今天天气怎么样",
    "",
]


@pytest.fixture(scope="module", params=PEOPLE)
def person(request):
    statements, questions = PEOPLE[request.param]
    with Memory(None) as memory:
        memory.observe(statements)
        yield memory, questions


def test_natural_questions_find_their_fact(person):
    memory, questions = person
    first = {question: " ".join(texts(memory.recall(question, k=1))) for question in questions}
    assert {question: text for question, text in first.items() if questions[question] not in text} == {}


def test_unrelated_questions_find_nothing(person):
    memory, _ = person
    assert {question: found for question in UNRELATED if (found := texts(memory.recall(question)))} == {}


@pytest.mark.parametrize("question", ["What do you know about me?", "Was weißt du über mich?", "你知道关于我的什么"])
def test_a_question_about_everything_gives_the_most_valuable(person, question):
    found = person[0].recall(question, k=3)
    assert [fact.kind for fact in found] == ["identity"] * 3


@given(st.text() | st.lists(st.sampled_from([*'"*()^:-§我的首', "NOT", "OR", " ", "tea", "NEAR"])).map("".join))
def test_any_text_is_a_query(person, query):
    assert len(person[0].recall(query, k=2)) <= 2


def test_the_users_own_fact_comes_before_a_relatives(memory):
    memory.observe("I moved to Braga")
    memory.remember("My sister lives in Faro")
    assert texts(memory.recall("where do I live?")) == ["I moved to Braga"]
    assert texts(memory.recall("where does my sister live?")) == ["My sister lives in Faro"]


def test_a_fact_in_the_right_slot_comes_before_one_with_the_same_word(memory):
    memory.observe("I moved to Braga")
    memory.remember("Docs live in /srv/docs")
    assert {memory.recall(query)[0].text for query in ("city", "lives in", "live")} == {"I moved to Braga"}


def test_a_deduction_is_left_out_beside_its_premise(memory):
    memory.observe("I am allergic to walnuts")
    assert texts(memory.recall("walnuts")) == ["I am allergic to walnuts"]


def test_an_old_fact_is_found_behind_many_that_share_its_words(hermes_home):
    with configured(hermes_home, "memory: {recall_candidates: 10}") as memory:
        tell(memory, "I live in Braga")
        memory.remember("The backup of billing runs nightly")
        for number in range(30):
            memory.remember(f"The backup {number} is full")
            memory.remember(f"Billing export {number} is slow")
            memory.remember(f"Colleague {number} moved to office {number}")
        assert texts(memory.recall("billing backup", k=1)) == ["The backup of billing runs nightly"]
        assert texts(memory.recall("where do I live?", k=1)) == ["I live in Braga"]


def test_days_count_from_the_last_confirmation(memory):
    tell(memory, "I like tea", "I like coffee", time=time.time() - 10 * 86400)
    memory.observe("I like tea")
    assert texts(memory.recall("what do I like?", days=7)) == texts(memory.facts(days=7)) == ["I like tea"]
    assert len(memory.recall("what do I like?")) == 2


def test_consolidated_leaves_out_what_no_consolidation_has_seen(memory):
    memory.observe("I like tea")
    assert len(memory.recall("what do I like?", consolidated=True)) == 1
    assert not memory.dream().ran
    memory.observe("I like jazz")
    assert texts(memory.recall("what do I like?", consolidated=True)) == ["I like tea"]


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("I live in Braga", "biography"),
        ("Prefiro respostas curtas", "communication"),
        ("Never push to main", "instructions"),
        ("The spare key is under the mat", "memory"),
        ("Unser Projekt nutzt pytest", "projects"),
        ("我妹妹是医生", "social"),
    ],
)
def test_each_fact_has_a_domain(memory, text, domain):
    fact = memory.remember(text)
    assert (fact.domain, memory.facts(domain=domain)) == (domain, [fact])


def test_recall_leans_towards_the_domain_of_the_query(memory):
    memory.remember("Atlas is built on Django")
    memory.remember("Atlas is the dog")
    assert texts(memory.recall("atlas flask", rerank=False))[0] == "Atlas is the dog"
    assert texts(memory.recall("atlas flask"))[0] == "Atlas is built on Django"
    assert texts(memory.recall("atlas", domain="biography")) == ["Atlas is the dog"]


def test_a_users_own_domain_applies_to_facts_already_stored(hermes_home, tmp_path):
    with Memory(tmp_path / "m.db") as memory:
        memory.remember("The tomatoes need shade")
        assert memory.recall("garden") == []
    with configured(hermes_home, "memory: {domains: {Garden: [tomato, 番茄]}}", tmp_path / "m.db") as memory:
        memory.remember("番茄要多浇水")
        assert [fact.domain for fact in memory.recall("garden")] == ["garden", "garden"]


def test_a_setting_out_of_bounds_is_refused(hermes_home):
    with pytest.raises(InputError, match=r"memory\.card_facts must be from 1 to 40"):
        configured(hermes_home, "memory: {card_facts: 41}")


@pytest.mark.parametrize(
    "message",
    ["Can you book a restaurant for Friday with the Berlin team?", "推荐一家餐厅", "Empfiehl mir ein Rezept für heute"],
)
def test_proactive_recall_offers_what_a_request_calls_for(memory, message):
    tell(memory, "I am allergic to walnuts", "I use Neovim")
    assert texts(memory.proactive(message)) == ["I am allergic to walnuts"]


@pytest.mark.parametrize(
    "message", ["Good morning!", "ok, love it, thanks", "早上好", "Bom dia, tudo bem?", "Guten Morgen"]
)
def test_proactive_recall_is_quiet_on_small_talk(memory, message):
    for text in ("I like a good morning run", "我早上跑步", "Corro todo o dia", "Ich jogge jeden Morgen"):
        memory.remember(text)
    assert memory.proactive(message) == []


def test_proactive_recall_does_not_repeat_itself_or_the_message(hermes_home):
    with configured(hermes_home, "memory: {proactive_quiet_turns: 2}") as memory:
        memory.observe("I like tea")
        assert memory.proactive("I like tea") == []
        assert [len(memory.proactive("which tea should I buy?")) for _ in range(5)] == [1, 0, 0, 1, 0]
        assert len(memory.proactive("which tea should I buy?", session="another")) == 1


def test_the_embed_setting_reaches_search(hermes_home):
    import_unportable("onnxruntime")
    with configured(hermes_home, f"embed: {{enabled: true, model: {SMALL_MODEL}}}") as memory:
        memory.add_messages([{"text": "The physician prescribed antibiotics"}, {"text": "We repainted the fence"}])
        assert texts(memory.search("doctor medicine", k=1)) == ["The physician prescribed antibiotics"]


def test_a_large_k_reaches_every_fact_that_answers(memory):
    for number in range(230):
        memory.remember(f"Widget {number} is blue")
    assert [len(memory.recall("widget", k)) for k in (210, 10**30)] == [210, 230]


@pytest.mark.parametrize(
    ("fact", "request_"),
    [
        ("I prefer window seats on flights", "book me a plane ticket"),
        ("I am a vegetarian", "pick a place for dinner"),
        ("I get up at 6 every day", "morning routine"),
        ("Ich trinke keinen Alkohol", "Soll ich Wein bestellen?"),
        ("Corro todos os domingos", "que esporte pratico?"),
    ],
)
def test_a_request_finds_the_fact_that_should_shape_it(memory, fact, request_):
    memory.observe("My name is Ana")
    memory.observe(fact)
    assert [found.text for found in memory.recall(request_)] == [fact]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_tuned_cases_stay_answered(language):
    asked = list(outcomes(language))
    found = [each.found for each in asked if each.said]
    wrong = [bool(each.recalled) for each in asked if not each.said]
    assert sum(found) >= 0.9 * len(found)
    assert sum(wrong) <= 0.05 * len(wrong)


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("Die Gartenlaube hat ein Zahlenschloss", "Was für ein Schloss habe ich?"),
        ("Die Gartenlaube hat ein Zahlenschloss", "laube"),
        ("Mein Spind ist ganz hinten", "Was ist meine Spindnummer?"),
        ("Die Leiter steht im Schuppen", "Wo ist meine Klappleiter?"),
        ("Der Kellerschlüssel hängt im Flur", "Wo ist der Schlüssel für den Keller?"),
        ("I take Quorvex", "What medication am I on?"),
        ("The spare key is under the mat", "Where is the spare key hidden?"),
        ("我哥在成都", "Where does my brother live?"),
    ],
)
def test_a_fact_is_found_by_part_of_a_word_a_phrase_or_a_hint(memory, fact, question):
    memory.remember(fact)
    assert texts(memory.recall(question)) == [fact]


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("Ich spare für ein Wohnmobil", "Was für ein Handy habe ich?"),
        ("Unser Haus hat einen Kamin", "Where is my hat?"),
        ("Moro com a Ana", "Qual era o comando?"),
        ("Die Datenbank ist voll", "Bei welcher Bank bin ich?"),
        ("The port is 8080", "Where is my passport?"),
        ("I take the bus", "What medication am I on?"),
        ("My brother lives in Faro", "Where does my sister live?"),
        ("My mother lives in Faro", "When is my mother's birthday?"),
        ("I go to the sauna every week", "Where do the receipts go?"),
    ],
)
def test_a_chance_likeness_is_no_answer(memory, fact, question):
    memory.remember(fact)
    assert memory.recall(question) == []


def test_the_word_itself_comes_before_a_compound(memory):
    for text in ("Das Schloss ist neu", "Das Zahlenschloss ist neu"):
        memory.remember(text)
    assert texts(memory.recall("Schloss")) == ["Das Schloss ist neu", "Das Zahlenschloss ist neu"]


@pytest.mark.parametrize(
    ("fact", "request_", "stays"),
    [
        ("Die Laube hat ein Zahlenschloss", "Vergiss das mit dem Schloss", True),
        ("Die Laube hat ein Zahlenschloss", "Vergiss das mit dem Zahlenschloss", False),
        ("Die Leiter steht im Schuppen", "Vergiss das mit der Klappleiter", True),
        ("I live in Braga", "Forget my home insurance", True),
        ("I take enalapril", "Forget my medication", True),
        ("The spare key is under the mat", "Forget about the spare key", False),
    ],
)
def test_only_its_own_words_talk_a_fact_away(memory, fact, request_, stays):
    memory.remember(fact)
    memory.observe(request_)
    assert (fact in texts(memory.facts())) == stays


@pytest.mark.parametrize(
    ("fact", "question"),
    [("Meu aniversário é 14 de março", "quando eu nasci"), ("我的生日是3月14日", "我什么时候出生的")],
)
def test_when_someone_was_born_is_their_birthday_and_not_their_origin(fact, question):
    with Memory(None) as memory:
        memory.observe(fact)
        assert [each.text for each in memory.recall(question)] == [fact]
