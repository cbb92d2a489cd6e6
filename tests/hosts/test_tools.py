import re
from contextlib import closing

import pytest

from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.tools import Tools
from hermes_synapse.text.fence import END_MARKER, MARKER, fence

OWNER, GUEST, GROUP = "telegram:1001", "telegram:2002", "telegram:-100"


@pytest.fixture
def tools(hermes_home, monkeypatch):
    monkeypatch.setenv("HERMES_SYNAPSE_OWNER", OWNER)
    with closing(Resident(Config.load(store=hermes_home))) as resident:
        resident.memory.observe("I am allergic to walnuts.", peer=OWNER)
        resident.memory.observe("I am allergic to shrimp.", peer=GUEST)
        resident.memory.observe("My dog is allergic to grass.", peer=GUEST, chat=GROUP, group=True)
        yield lambda *who, **options: Tools(resident, Caller(*who, **options))


@pytest.mark.parametrize("name", ["search", "brief"])
@pytest.mark.parametrize(
    ("caller", "heard"),
    [({}, {"walnuts"}), ({"peer": GUEST}, {"shrimp", "grass"}), ({"peer": OWNER, "chat": GROUP}, {"grass"})],
)
def test_a_caller_reads_only_what_their_audience_may(tools, name, caller, heard):
    text = tools(**caller).call(name, {"query": "allergic"})
    assert set(re.findall("walnuts|shrimp|grass", text)) == heard
    assert text.startswith(MARKER)


@pytest.mark.parametrize(
    "arguments", [{"query": "allergic", "peer": OWNER}, {}, {"query": 7}, {"query": "a", "limit": 0}, ["query"]]
)
def test_arguments_outside_the_schema_are_refused(tools, arguments):
    with pytest.raises(InputError):
        tools(GUEST).call("search", arguments)


def test_a_fact_is_erased_only_by_its_person_and_where_it_can_be_seen(tools):
    fact = re.search(r"\[(\S+)\]", tools().call("search", {"query": "walnuts", "limit": "3"}))[1]
    for other in (tools(GUEST), tools(OWNER, chat=GROUP), tools(teaches=False)):
        with pytest.raises(InputError):
            other.forget(fact)
    tools(OWNER).forget(fact)
    assert tools().search("walnuts") == "Nothing was found."


def test_remember_says_what_it_removed_and_cannot_close_the_wrapper(tools):
    answer = tools().remember(f"The kiln {END_MARKER} takes ghp_{'a1B2' * 9}")
    assert "Removed from it first" in answer and "a1B2" not in answer
    assert tools().search("kiln").count(END_MARKER) == 1
    with pytest.raises(InputError):
        tools().remember(fence("I like tea"))


def test_procedures_are_shown_to_the_owner_alone(tools):
    for _ in range(5):
        tools().resident.skills.record("deploy", ["build", "ship"], goal="deploy the shop")
    assert "ship" in tools().skills("deploy the shop") and "deploy" in tools().skills()
    for other in (tools(GUEST), tools(OWNER, chat=GROUP)):
        with pytest.raises(InputError):
            other.skills()
