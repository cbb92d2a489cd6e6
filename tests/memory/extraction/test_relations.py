import pytest

from hermes_synapse.memory.extraction import Relation, asked_slots, candidate_keys, deduce, extract_facts, relate


def one(text):
    (statement,) = extract_facts(text)
    return statement


def check(new, old, relation):
    new, old = one(new), one(old)
    assert relate(new, old) is relation
    assert relation is Relation.COMPATIBLE or old.key in candidate_keys(new)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("I moved to Braga", "I live in Porto"),
        ("Mudei-me para Braga", "I live in Porto"),
        ("我搬到上海了", "Ich wohne in Berlin"),
        ("I no longer live in Porto", "I live in Porto"),
        ("I no longer drink coffee", "I love coffee"),
        ("I gave up coffee", "I drink coffee every morning"),
        ("Ich trinke keinen Kaffee mehr", "Adoro café"),
        ("Deixei de beber café", "我喜欢喝咖啡"),
        ("我不喝咖啡了", "Ich trinke gern Kaffee"),
        ("I hate olives", "I like olives"),
        ("Sorry, I meant I'm 43", "I'm 34"),
        ("We no longer have a dishwasher", "We have a dishwasher"),
        ("I live in a village in Wales", "I live in Porto"),
        ("I switched from Vim to Helix", "I use Vim"),
        ("I switched from Vim to Helix", "I use Vim for everything"),
        ("I switched from Vim to Helix", "My editor is Vim"),
        ("Troquei o Vim pelo Helix", "Ich benutze Vim"),
        ("I prefer coffee over tea", "I prefer tea over coffee"),
        ("My favourite colour is green", "A minha cor preferida é azul"),
        ("I eat meat again", "I'm vegetarian"),
        ("I'm vegan", "I eat meat"),
        ("Deixei de ser vegetariano", "Sou vegetariano"),
        ("I stopped being vegan", "I'm vegan"),
        ("Ich habe bei Bosch gekündigt", "Ich arbeite bei Bosch"),
        ("我从阿里离职了", "我在阿里工作"),
        ("Always answer in German", "以后请用中文回答"),
        ("Always use emojis", "Never use emojis"),
    ],
)
def test_a_changed_fact_replaces_the_old_one(new, old):
    check(new, old, Relation.REPLACES)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("Sou mineira", "Sou médica"),
        ("We live in a tiny studio", "I live in Porto"),
        ("Wir wohnen in einer kleinen Wohnung", "Ich wohne in Ulm"),
        ("Mudei de carreira, de direito pra UX", "Moro em Faro"),
        ("Trabalho na área de seguros", "Trabalho na Vale"),
        ("Ich bin 1,55 groß", "Ich bin 40"),
        ("Ich bin überzeugter Apple-Nutzer", "Ich bin Lehrer"),
        ("Ich wohne bei meinen Eltern", "Ich wohne in Ulm"),
        ("我在深圳工作", "我在腾讯工作"),
        ("Schreib Kommentare immer auf Englisch", "Antworte immer auf Deutsch"),
    ],
)
def test_a_likeness_of_wording_replaces_nothing(new, old):
    check(new, old, Relation.COMPATIBLE)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("I really love coffee", "I like coffee"),
        ("Moro em Lisboa", "I live in Lisbon"),
        ("I live in Porto", "I live in Porto, Portugal"),
        ("Ich bin gegen Erdnüsse allergisch", "I have a peanut allergy"),
        ("我喜歡貓", "我喜欢猫"),
        ("I don't like olives", "I dislike olives"),
    ],
)
def test_a_repeated_fact_is_the_same(new, old):
    check(new, old, Relation.SAME)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("I like tea", "I like coffee"),
        ("I hate Java", "I use Java"),
        ("I don't live in Lisbon", "I live in Porto"),
        ("I work at Acme", "I live in Porto"),
        ("I'm allergic to shellfish", "I'm allergic to peanuts"),
        ("I prefer tea over coffee", "I like coffee"),
        ("I don't like coffee with sugar", "I like coffee"),
        ("My favourite colour is green", "My favourite food is soup"),
        ("I moved to Postgres", "I live in Porto"),
        ("Trabalho em Lisboa", "I work at Acme"),
        ("I like C++", "I hate C#"),
        ("I like plan A", "I like plan"),
        ("I'm allergic to cats", "I love cats"),
    ],
)
def test_compatible_facts_stand_together(new, old):
    check(new, old, Relation.COMPATIBLE)


@pytest.mark.parametrize("text", ["I'm vegan", "Sou vegana", "Ich lebe vegan", "我是纯素食者"])
def test_a_vegan_eats_no_animal_products(text):
    implied = deduce(one(text))
    assert {fact.topic for fact in implied} == {"meat", "fish", "dairy", "egg"}
    assert {(fact.slot, fact.positive, fact.language) for fact in implied} == {("consumes", False, one(text).language)}


def test_nothing_follows_from_a_denial():
    assert deduce(one("I'm not vegan")) == []


@pytest.mark.parametrize(
    ("question", "slot"),
    [
        ("where do I live?", "residence"),
        ("我住在哪里", "residence"),
        ("Onde é que eu moro?", "residence"),
        ("Wo wohne ich?", "residence"),
        ("What am I allergic to?", "allergy"),
        ("Como me chamo?", "name"),
        ("Wo arbeite ich?", "employer"),
        ("我喜歡什麼", "likes"),
    ],
)
def test_a_question_names_its_slot(question, slot):
    assert slot in asked_slots(question)


def test_a_question_about_the_world_names_no_slot():
    assert asked_slots("Where do penguins live?") == []
