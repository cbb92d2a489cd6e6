import json

import pytest

from hermes_synapse import Briefer, InputError
from hermes_synapse.text.budget import count_tokens
from tests.support.capped import run_capped
from tests.support.hermes import StateDb


@pytest.fixture
def history(hermes_home):
    turns = [f"Remark {number} about the 发票 migration." for number in range(200)]
    return StateDb(hermes_home).chat("s", *turns).curate(user=["Prefers short answers. " * 50])


def test_every_budget_is_kept_and_a_boundless_one_holds_everything(history):
    for tokens in (0, 1, 25, 26, 119, 120, 249, 250, 1500):
        assert count_tokens(Briefer(tokens=tokens).brief("migration").text) <= tokens
    for tokens in (10**6, 10**30):
        assert len(Briefer(tokens=tokens).brief().latest) == 200
        assert Briefer(tokens=tokens).brief("migration").text.count("Remark") == 200
    for tokens in (-1, 1.5, True):
        with pytest.raises(InputError, match="whole number from 0 up"):
            Briefer(tokens=tokens)


def test_a_goal_may_be_a_whole_document(history):
    goal = " ".join(f"word{number}" for number in range(50_000)) + " remark 77"
    assert "Remark 77 " in Briefer(tokens=300).brief(goal).text


@pytest.mark.slow
def test_the_largest_message_is_cut_to_what_matters_in_bounded_memory(history):
    filler = "Nothing of note happened in this part of the log. " * 160_000
    history.chat("t", f"{filler}The greenhouse listens on port 8125. {filler}", "Noted.")
    done = run_capped(["brief", "greenhouse port", "--tokens", "300", "--json"], megabytes=320)
    brief = json.loads(done.stdout)
    assert "port 8125" in brief["text"]
    assert brief["tokens"] <= 300
