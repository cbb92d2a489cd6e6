import enum
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import InputError, LimitError
from hermes_synapse.router import Router, topic_part

pytestmark = pytest.mark.native


def matches(pattern, topic):
    with Router() as router:
        router.mailbox(pattern)
        assert router.has_subscribers(topic) == router.publish(topic)
        return router.has_subscribers(topic)


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("task:review", ["task:review"], ["task", "task:review:x", "task:Review", "task:review:", "task:*"]),
        ("task:*", ["task:a", "task:*", "task:"], ["task", "task:a:b", "tasks:a"]),
        ("task:**", ["task:a", "task:a:b:c"], ["task", "done:a"]),
        ("*:a:*", ["x:a:y"], ["x:b:y", "a:y"]),
        ("**", ["a", "a:b", ":"], []),
        (r"a:\*", ["a:*"], ["a:b", r"a:\*"]),
        (r"\**:b", ["**:b"], ["a:b", "*:b"]),
        (r"a:\\*", [r"a:\*"], ["a:*"]),
        (r"rev*:***:C\dir", [r"rev*:***:C\dir"], [r"review:x:C\dir"]),
        ("任务:*", ["任务:审查"], ["任:审查"]),
        ("a\0b:\ud800", ["a\0b:\ud800"], ["a", "a\0c:\ud800", "a\0b:\ud801"]),
    ],
)
def test_patterns(pattern, matching, others):
    assert [topic for topic in matching + others if matches(pattern, topic)] == matching


def as_regex(pattern):
    return ":".join({"*": "[^:]*", "**": ".*"}.get(part, part) for part in pattern.split(":"))


topics = st.lists(st.sampled_from(["a", "b", "é"]), min_size=1, max_size=4).map(":".join)
patterns = st.builds(
    lambda parts, last: ":".join([*parts, last]),
    st.lists(st.sampled_from(["a", "b", "*"]), max_size=3),
    st.sampled_from(["a", "é", "*", "**"]),
)


@given(st.lists(st.tuples(patterns, st.booleans()), max_size=30), st.lists(topics, min_size=1, max_size=8))
def test_agrees_with_regular_expressions_in_subscription_order(wanted, published):
    router, called = Router(), []
    made = [router.subscribe(pattern, lambda _, i=i: called.append(i)) for i, (pattern, _) in enumerate(wanted)]
    for subscription, (_, stays) in zip(made, wanted, strict=True):
        if not stays:
            subscription.close()
    for topic in published:
        called.clear()
        expected = [i for i, (pattern, stays) in enumerate(wanted) if stays and re.fullmatch(as_regex(pattern), topic)]
        assert router.publish(topic) == len(expected)
        assert called == expected


@pytest.mark.parametrize("longest", ["x" * 1024, "é" * 512, ":".join("a" * 32)])
def test_limits_from_both_sides(router, longest):
    assert matches(longest, longest)
    for call in (router.publish, router.mailbox, router.has_subscribers, lambda topic: router.publish_many(topic, [])):
        with pytest.raises(LimitError, match=r"1,024 bytes|32 parts"):
            call(longest + ":")


def test_a_refused_pattern_leaves_nothing_behind(router):
    for pattern, cause in [("", "empty"), ("a:**:b", "last part")]:
        with pytest.raises(InputError, match=cause):
            router.subscribe(pattern, print, group="g")
    assert router.subscriptions() == []


def test_wrong_types_are_named(router):
    for call, name in [
        (lambda: router.publish(b"a"), "topic"),
        (lambda: router.publish("a", sender=7), "sender"),
        (lambda: router.publish("a", trace_id=7), "trace_id"),
        (lambda: router.publish_many("a", "text"), "payloads"),
        (lambda: router.subscribe("a", None), "handler"),
        (lambda: router.mailbox("a", agent=7), "agent"),
        (lambda: router.mailbox("a", group=7), "group"),
        (lambda: Router(on_error="log"), "on_error"),
    ]:
        with pytest.raises(TypeError, match=name):
            call()


def test_members_of_a_string_enum_are_names(router):
    class Name(str, enum.Enum):
        REVIEW = "review"

    router.mailbox(Name.REVIEW, agent=Name.REVIEW, group=Name.REVIEW)
    router.mailbox("review", agent="review", group="review")
    assert router.publish("review") == 1
    assert router.publish(Name.REVIEW, sender=Name.REVIEW) == 0


texts = st.text(st.sampled_from("%:*\\3A审\0\ud800"), max_size=4) | st.text().map(lambda text: "审" * 500 + text)


@given(texts, texts)
def test_any_text_becomes_one_part_that_matches_only_itself(text, other):
    assert matches("*", topic_part(text))
    assert matches(f"task:{topic_part(text)}", f"task:{topic_part(other)}") == (text == other)
    assert matches(topic_part(text), topic_part(text))


def test_ordinary_text_is_its_own_part():
    assert [topic_part(text) for text in ("code-review", "代码 审查", "a:*")] == ["code-review", "代码 审查", "a%3A%2A"]
