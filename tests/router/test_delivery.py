import copy
import pickle
import sys
import threading
import time
from collections import Counter

import pytest

from hermes_synapse import LimitError
from hermes_synapse.router import ClosedError, Mailbox, Message, Router, Subscription

pytestmark = pytest.mark.native


def test_every_subscriber_gets_the_same_message_on_the_publishers_thread(router):
    seen, payload = [], {"pr": 7}
    router.subscribe("task:*", lambda message: seen.append((message, threading.current_thread())))
    box = router.mailbox("task:**")
    assert router.publish("task:review", payload, sender="a", session_id="s", trace_id="t") == 2
    message = box.get()
    assert seen == [(message, threading.current_thread())]
    assert message.payload is payload
    assert (message.topic, message.sender, message.session_id, message.trace_id) == ("task:review", "a", "s", "t")
    assert message.sent_at == pytest.approx(time.time(), abs=600)


def test_a_message_cannot_be_changed_but_can_be_copied():
    message = Message("a", ["hunter2"], sender="me", sent_at=5)
    for change in (lambda: setattr(message, "payload", 1), lambda: message.__init__("b")):
        with pytest.raises(AttributeError):
            change()
    for twin in (copy.deepcopy(message), pickle.loads(pickle.dumps(message))):
        assert (twin.topic, twin.payload, twin.sender, twin.sent_at) == ("a", ["hunter2"], "me", 5)
    assert "hunter2" not in repr(message)


@pytest.mark.parametrize("kind", [Subscription, Mailbox])
def test_only_a_router_makes_subscriptions(kind):
    with pytest.raises(TypeError, match=r"Router\.mailbox"):
        kind()


def test_a_sender_skips_only_itself(router):
    boxes = [router.mailbox("t", agent=agent) for agent in ("agent-1", "agent-1", "agent-2", None)]
    assert router.publish("t", sender="-".join(["agent", "1"])) == 2
    assert router.publish("t") == 4
    assert [len(box) for box in boxes] == [1, 1, 2, 2]


def test_publish_many_and_statistics(router, failures):
    box = router.mailbox("t", capacity=2, on_full="drop_oldest")
    failing = router.subscribe("t", lambda message: 1 / message.payload)
    assert router.publish_many("t", iter(range(5))) == 10
    assert router.publish("nobody") == 0
    assert isinstance(failures.pop(), ZeroDivisionError)
    assert (box.delivered, box.dropped, failing.delivered, failing.errors) == (5, 3, 5, 1)
    assert router.stats() == {"published": 6, "delivered": 10, "dropped": 3, "errors": 1, "subscriptions": 2}
    box.close()
    box.close()
    assert router.subscriptions() == [failing]


@pytest.mark.parametrize("on_error", [None, lambda *report: report[9]])
def test_a_failure_is_logged_and_the_others_still_get_the_message(caplog, on_error):
    router, seen = Router(on_error=on_error), []
    router.subscribe("t", lambda message: int(message.payload), agent="clumsy")
    router.subscribe("t", seen.append)
    token = "ghp_" + "a1B2" * 9
    assert router.publish("t", f"use {token}") == 2
    assert len(seen) == 1
    assert "clumsy" in caplog.text
    assert "ValueError" in caplog.text
    assert "int(message.payload)" in caplog.text
    assert "'use [REDACTED:" in caplog.text
    assert token not in caplog.text
    assert ("IndexError" in caplog.text) == bool(on_error)


def test_a_failure_is_logged_without_its_text_if_the_filter_cannot_be_set_up(caplog, monkeypatch, tmp_path):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    (tmp_path / "synapse.yaml").write_text("privacy: {patterns: {broken: '('}}")
    router = Router()
    router.subscribe("t", lambda message: int(message.payload))
    assert router.publish("t", "hunter2") == 1
    assert "ValueError" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_in_a_handler_reaches_the_publisher(router, stop):
    def interrupted(message):
        if message.payload:
            raise stop

    router.subscribe("t", interrupted)
    later = router.subscribe("t", id)
    for _ in range(200):  # More than the nesting limit, which a depth that is not restored would reach.
        with pytest.raises(stop):
            router.publish("t", True)
    assert later.delivered == 0
    assert router.publish("t", False) == 2


def test_handlers_may_subscribe_and_unsubscribe(router):
    late = []

    def once(message):
        first.close()
        second.close()
        router.subscribe("t", late.append)

    first, second = router.subscribe("t", once), router.subscribe("t", lambda _: 1 / 0)
    assert router.publish("t", 1) == 1
    assert router.publish("t", 2) == 1
    assert [message.payload for message in late] == [2]


def test_a_long_line_of_handlers_follows_the_same_rules(router, failures):
    """From Python 3.12 on, it is called by other code than a short one."""

    async def forgotten():
        pass

    def stop(message):
        if message.payload == "stop":
            raise KeyboardInterrupt

    called = []
    special = {2: lambda _: 1 / 0, 4: lambda _: members[5].close(), 7: lambda _: forgotten(), 9: lambda _: 7, 20: stop}
    members = [
        router.subscribe("t", special.get(n, lambda _, n=n: called.append(n)), agent=f"a{n}", group={11: "g"}.get(n))
        for n in range(30)
    ]
    assert router.publish("t", sender="a1") == router.stats()["delivered"] == 28
    assert called == [n for n in range(30) if n not in (1, 5, *special)]
    assert [n for n, member in enumerate(members) if member.errors] == [2, 7]
    with pytest.raises(KeyboardInterrupt):
        router.publish("t", "stop")
    assert [member.delivered for member in members] == [2, 1, 2, 2, 2, 0, *[2] * 15, *[1] * 9]
    assert router.stats()["delivered"] == 48
    assert [type(error) for error in failures] == [ZeroDivisionError, TypeError] * 2
    failures.clear()


def test_a_closed_router_refuses_work(router):
    router.subscribe("t", lambda _: router.close())
    later = router.subscribe("t", id)
    assert router.publish("t") == 1
    assert later.closed
    for call in (router.publish, router.mailbox, router.request, lambda topic: router.publish_many(topic, [])):
        with pytest.raises(ClosedError):
            call("t")


def test_nested_publishes_run_depth_first_and_mailboxes_see_cause_before_effect(router):
    seen = []
    router.subscribe("cause", lambda _: router.publish("effect"))
    router.subscribe("*", lambda message: seen.append(message.topic))
    box = router.mailbox("*")
    router.publish("cause")
    assert seen == ["effect", "cause"]
    assert [message.topic for message in box.drain()] == ["cause", "effect"]


def test_the_nesting_limit_from_both_sides(router, failures):
    router.subscribe("t", lambda message: message.payload and router.publish("t", message.payload - 1))
    router.publish("t", 100)
    assert not failures
    router.publish("t", 101)
    assert isinstance(failures.pop(), LimitError)


@pytest.mark.parametrize("frames", [0, 50])
def test_handlers_that_loop_and_branch_are_stopped(router, failures, frames):
    def again(message, left=frames):
        return again(message, left - 1) if left else router.publish("loop")

    router.subscribe("loop", again)
    router.subscribe("loop", again)
    router.subscribe("start", again)
    router.subscribe("start", lambda _: router.publish("innocent"))
    box = router.mailbox("innocent")
    assert router.publish("start") == 2
    assert len(box) == 1
    assert 0 < len(failures) < 300
    assert all(isinstance(error, LimitError | RecursionError) for error in failures)
    failures.clear()


def test_each_group_takes_turns_across_its_patterns(router):
    members = [router.mailbox(pattern, group=group) for pattern in ("t:a", "t:*", "**", "t:a") for group in "xy"]
    members.append(router.subscribe("t:a", id, group="x"))
    everyone = router.mailbox("t:a")
    assert router.publish_many("t:a", range(100)) == 300
    assert Counter((member.group, member.delivered) for member in members) == {("x", 20): 5, ("y", 25): 4}
    assert len(everyone) == 100


def test_a_group_passes_over_the_sender_the_full_and_the_closed(router):
    router.subscribe("t", lambda _: leaver.close())
    leaver = router.subscribe("t", id, group="g")
    sender = router.mailbox("t", group="g", agent="me")
    small = router.mailbox("t", group="g", capacity=1, on_full="error")
    large = router.mailbox("t", group="g")
    assert router.publish_many("t", range(10), sender="me") == 20
    assert [member.delivered for member in (leaver, sender, small, large)] == [0, 0, 1, 9]


def test_threads_lose_nothing_and_keep_each_publishers_order(router, background):
    def churn():
        while not box.closed:
            router.subscribe("t:*", id).close()

    def publish(name):
        for number in range(1500):
            router.publish("t:a", number, sender=name)

    called, names = [], "abcd"
    router.subscribe("t:a", lambda message: called.append(message))
    box = router.mailbox("t:**", capacity=64, block_timeout=None)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        reader, churner = background(list, box), background(churn)
        for publisher in [background(publish, name) for name in names]:
            publisher.result()
        box.close()
        churner.result()
    finally:
        sys.setswitchinterval(interval)
    for messages in (called, reader.result()):
        for name in names:
            assert [message.payload for message in messages if message.sender == name] == list(range(1500))
