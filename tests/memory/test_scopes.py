import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse import InputError, StorageError
from hermes_synapse.memory import Memory
from tests.support.memories import configured, said, tell, texts

ANA, BEN, GROUP = "telegram:1", "telegram:2", "telegram:-100"


def everything(memory, query, **scope):
    """All that any read shows."""
    reads = [
        memory.recall(query, **scope),
        memory.recall("what do you know about me?", **scope),
        memory.search(query, **scope),
        memory.facts(state=None, **scope),
        memory.card(**scope),
        memory.curated(**scope),
        memory.context(query, **scope),
        memory.proactive(query, **scope),
    ]
    return repr(reads)


def test_people_in_one_group_do_not_share_facts(memory):
    memory.observe("I am allergic to walnuts", peer=ANA, chat=GROUP, group=True)
    assert "walnuts" in everything(memory, "allergic", peer=ANA, chat=GROUP)
    assert "walnuts" not in everything(memory, "allergic", peer=BEN, chat=GROUP) + everything(memory, "allergic")
    assert memory.peers() == [ANA]


def test_one_persons_change_or_request_leaves_another_alone(memory):
    memory.observe("I live in Porto", peer=ANA)
    tell(memory, "I moved to Braga", "Forget that I live in Porto", peer=BEN)
    assert said(memory, peer=ANA) == {"I live in Porto"}


def test_agents_do_not_share_facts(memory):
    memory.observe("I live in Braga", agent="ops")
    assert "Braga" in everything(memory, "Braga", agent="ops")
    assert "Braga" not in everything(memory, "Braga")


def test_the_owners_identities_are_one_person(hermes_home):
    with configured(hermes_home, f"owner: ['{ANA}']") as memory:
        tell(memory, "I live in Porto", "I like tea")
        tell(memory, "I moved to Braga", "I like tea", peer="Telegram:1")
        assert memory.card() == memory.card(peer=ANA) == ["I moved to Braga", "I like tea"]
        assert texts(memory.recall("tea")) == ["I like tea"]


def test_a_group_hears_only_what_was_said_in_it(memory):
    tell(memory, "I like oolong tea", "I live in Braga, in Gualtar", "I like coffee", peer=ANA)
    (public,) = memory.observe("I live in Braga", peer=ANA, chat=GROUP, group=True)
    tell(memory, "I like juice", peer=ANA, chat=GROUP, group=True)
    assert memory.dream(force=True, peer=ANA).patterns
    heard = everything(memory, "what do I drink in Braga", peer=ANA, chat=GROUP) + repr(
        memory.why(public.id, chat=GROUP)
    )
    assert "Braga" in heard
    assert not any(word in heard for word in ("oolong", "Gualtar", "coffee"))


def test_an_id_is_unknown_to_another_peer(memory):
    (fact,) = memory.observe("I like tea", peer=ANA)
    with pytest.raises(InputError, match="no fact"):
        memory.why(fact.id, peer=BEN)
    assert (memory.forget(fact.id, peer=BEN), memory.clear(peer=BEN)) == (0, 0)
    assert memory.forget(fact.id, peer=ANA) == 1


@pytest.mark.parametrize("in_file", [False, True])
def test_threads_share_a_memory(tmp_path, in_file):
    def work(number):
        memory.observe(f"I like tea{number}")
        memory.add_messages([{"text": f"I like jam{number}"}])
        memory.derive()
        memory.context(f"tea{number}")
        return texts(memory.recall(f"tea{number}"))

    with Memory(tmp_path / "m.db" if in_file else None) as memory, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(60))) == [[f"I like tea{number}"] for number in range(60)]
        assert [len(memory.why(fact.id).sources) for fact in memory.facts()] == [1] * 120


def test_four_processes_add_facts_while_one_searches(tmp_path):
    code = """import sys
from hermes_synapse import Memory
with Memory(sys.argv[1]) as memory:
    for number in range(200):
        memory.remember(f"Locker {sys.argv[2]}-{number} is taken")"""
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path / "m.db", str(number)]) for number in range(4)]
    with Memory(tmp_path / "m.db") as memory:
        while any(writer.poll() is None for writer in writers):
            memory.recall("locker")
            time.sleep(0.01)
        assert [writer.returncode for writer in writers] == [0] * 4
        assert len(memory.facts()) == 800


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StorageError, match="closed"):
        memory.recall("tea")


@pytest.mark.parametrize("agent", ["", None])
def test_nothing_is_stored_under_an_agent_that_no_read_can_name(memory, agent):
    with pytest.raises(InputError, match="agent"):
        memory.observe("I live in Braga", agent=agent)
    memory.add_messages([{"text": "I live in Porto", "agent": agent}], agent="ops")
    assert texts(memory.search("Porto", agent="ops")) == ["I live in Porto"]


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.withdraw("half an emoji \ud83d"),
        lambda memory: memory.context("hello", session="half an emoji \ud83d"),
        lambda memory: memory.withdraw("s", [{"id": "m1"}]),
    ],
)
def test_a_session_or_an_id_that_cannot_be_stored_is_a_clear_error(memory, call):
    with pytest.raises(InputError):
        call(memory)


def test_a_session_is_read_by_the_number_or_uuid_that_it_was_stored_under(memory):
    for session in (7, uuid.uuid4()):
        memory.observe("The garden gate is broken", session=session, id=(id_ := uuid.uuid4()))
        assert memory.context(session=session).summary
        assert memory.withdraw(session, [id_]) == 1
