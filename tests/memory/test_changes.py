"""Changes that are told in other words than the fact they outdate."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks.quality.changes import LANGUAGES, outcomes
from hermes_synapse import Memory


def current(memory):
    return {fact.text for fact in memory.facts() if fact.level == "explicit"}


def is_replaced(old, new):
    with Memory(None) as memory:
        taught = {fact.text for fact in memory.observe(old)}
        assert taught
        memory.observe(new)
        return not taught <= current(memory)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("I drink two cups of coffee every morning", "I quit coffee", "I stopped drinking coffee after lunch"),
        ("I watch football on Sundays", "I stopped watching football", "I quit football"),
        ("I drink beer on weekends", "I quit drinking", "I gave up wine"),
        ("I drink coffee every day", "I don't drink coffee", "I don't drink much coffee"),
        ("我每天早上喝咖啡", "我把咖啡戒了", "我晚上不喝咖啡了"),
        ("Fumo um maço por dia", "Parei de fumar", "Quero parar de fumar"),
        ("Ich jogge jeden Morgen", "Ich habe das Joggen aufgegeben", "Ich jogge nicht bei Regen"),
    ],
)
def test_a_stop_ends_the_same_habit_in_the_same_setting(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("I use Vim", "I switched to VS Code", "I switched to Firefox"),
        ("I use Windows at work", "I use Linux at work now", "I use Linux at home now"),
        ("I have a Pixel", "My new phone is an iPhone", "I switched to Android"),
        ("我用Chrome", "我现在用Firefox", "我现在也用Firefox"),
        ("Tenho um iPhone", "Troquei para um Samsung", "Agora tenho um MacBook"),
        ("Ich fahre einen Golf", "Fahre jetzt einen Tesla", "Ich fahre jetzt ein Lastenrad"),
        ("I use Vim", "Ich bin auf Emacs umgestiegen", "Ich benutze Emacs"),
    ],
)
def test_a_switch_replaces_a_product_of_the_same_kind(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("I drive a Tesla", "I sold my car", "I sold my old car"),
        ("I have a guitar", "I sold my guitar", "I quit guitar"),
        ("I play the guitar", "I quit guitar", "I sold my guitar"),
        ("I have a dog named Rex", "My dog Rex died", "My dog Max died"),
        ("我有一辆车", "我把车卖了", "我把自行车卖了"),
        ("Tenho um carro", "Vendi o carro", "Ainda não vendi o carro"),
        ("Ich fahre einen Passat", "Ich habe mein Auto verkauft", "Ich habe mein Fahrrad verkauft"),
    ],
)
def test_parting_with_a_thing_ends_having_it(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("My boss is Tom", "Priya is my new manager", "My boss is great"),
        ("我老板叫王强", "我的新领导是李娜", "我老板是程序员"),
        ("Meu chefe se chama Rui", "Minha nova chefe é a Carla", "Meu novo dentista é o Paulo"),
        ("Mein Chef heißt Uwe", "Meine neue Chefin ist Petra", "Mein neuer Chef ist Franzose"),
        ("我女儿朵朵今年五岁", "我女儿朵朵六岁了", "我女儿果果两岁"),
    ],
)
def test_a_boss_has_one_name_and_a_child_one_age(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("I like dark mode", "I prefer light mode", "I prefer light mode during the day"),
        ("I prefer tea", "I prefer coffee", "I like coffee"),
        ("我喜欢简短的回答", "我更喜欢详细的回答", "我更喜欢长途旅行"),
        ("Prefiro chá", "Agora prefiro café", "Prefiro café de manhã"),
        ("Ich jogge gern", "Ich hasse Joggen", "Ich hasse Joggen im Regen"),
    ],
)
def test_a_preference_replaces_its_opposite(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


@pytest.mark.parametrize(
    ("old", "change", "compatible"),
    [
        ("I work at Boeing", "I retired last year", "I retired the old server"),
        ("I'm a student", "I just graduated", "I graduated in 2015"),
        ("I have a girlfriend", "I got married", "I'm divorced"),
        ("我单身", "上个月结婚了", "我朋友结婚了"),
        ("Tenho 34 anos", "Acabei de fazer 35 anos", "Fiz 10 anos de empresa"),
        ("Ich arbeite bei Bosch", "Ich bin zu Siemens gewechselt", "Ich bin zu Vodafone gewechselt"),
    ],
)
def test_a_life_event_ends_a_state(old, change, compatible):
    assert is_replaced(old, change)
    assert not is_replaced(old, compatible)


def test_taking_a_habit_up_again_replaces_the_stop():
    assert is_replaced("I quit coffee", "I drink two cups of coffee a day")


@pytest.mark.parametrize("text", ["I drive a Kia now. I sold my car.", "I work at Stripe now. I got laid off."])
def test_a_parting_spares_what_the_same_message_tells_of(text):
    with Memory(None) as memory:
        memory.observe(text)
        assert len(current(memory)) == 2


def test_a_habit_that_arrives_after_its_stop_is_replaced_until_the_stop_is_withdrawn():
    with Memory(None) as memory:
        for session, text, time in [("b", "I quit smoking", 2000.0), ("a", "I smoke a pack a day", 1000.0)]:
            memory.add_messages([{"id": session, "text": text, "role": "user", "session": session, "time": time}])
            memory.derive()
        assert current(memory) == {"I quit smoking"}
        memory.withdraw("b")
        assert current(memory) == {"I smoke a pack a day"}


def test_facts_that_older_rules_filed_are_filed_again(tmp_path):
    with Memory(path := tmp_path / "insights.db") as memory:
        memory.observe("I use Vim")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM fact_keys")
        connection.execute("UPDATE index_versions SET version = 'older' WHERE name = 'fact_terms'")
    with Memory(path) as memory:
        memory.observe("I switched to Emacs")
        assert current(memory) == {"I switched to Emacs"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_model_labelled_pairs_come_out_right(language):
    learned = [each for each in outcomes(language) if each.learned]
    assert [each for each in learned if each.replaced and not each.is_change] == []
    changes = [each.replaced for each in learned if each.is_change]
    assert sum(changes) >= 0.9 * len(changes)


def test_a_note_of_several_things_outlasts_an_event_that_ends_one():
    with Memory(None) as memory:
        note = memory.remember("I am pregnant and I live in Porto")
        memory.observe("I had a baby")
        assert note.text in current(memory)
