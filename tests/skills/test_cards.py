import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.suite.skills import STRAYS, exact_share
from hermes_synapse import InputError, Run, Skills, Step
from hermes_synapse.skills.alignment import MAX_ALIGNED, Alignment, Path


def record(skills, *runs, success=True):
    for run in runs:
        skills.record("job", list(run), success)
    return skills.card("job")


def learned(*runs):
    with Skills(None) as skills:
        skills.record_many(Run("job", list(run)) for run in runs)
        return skills.card("job")


def longest_common(first, second):
    row = [0] * (len(second) + 1)
    for item in first:
        above = row[:]
        for place, other in enumerate(second, 1):
            row[place] = above[place - 1] + 1 if item == other else max(above[place], row[place - 1])
    return row[-1]


@given(st.text("abcd", max_size=80), st.text("abcd", max_size=80))
def test_matches_are_a_longest_common_subsequence(steps, run):
    pairs = Path(run).matches(steps)
    assert len(pairs) == Path(run).common(steps) == longest_common(steps, run)
    assert all(steps[step] == run[place] for step, place in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


@given(st.lists(st.text("abcde", min_size=1, max_size=12), min_size=1, max_size=8))
def test_a_run_that_most_runs_repeat_is_the_consensus(runs):
    alignment = Alignment([runs[0]] * (2 * len(runs)) + runs)
    assert alignment.consensus() == list(runs[0])
    assert all(0 <= stage.share <= 1 for stage in alignment.procedure(runs[0]))


@pytest.mark.parametrize("stray", ["new names", "names from the procedure", "either", "1 other name"])
def test_a_planted_procedure_is_found_from_five_noisy_runs(stray):
    assert exact_share(150, STRAYS[stray], seed=7) >= 0.9


def test_a_card_needs_two_successes(skills):
    assert skills.card("job") is None
    assert record(skills, "abc") is None
    assert record(skills, "ab", "a", success=False) is None
    card = record(skills, "abc")
    assert (card.steps, card.success_rate, card.runs, card.version) == (list("abc"), 0.5, 4, 1)


def test_order_comes_from_the_runs_and_not_from_frequency():
    assert learned("zabab", "zabab", "zabab").steps == list("zabab")


def test_steps_are_required_optional_or_repeated():
    card = learned("abbbd", "abbd", "abbbcd", "abbbbd", "abbbcd", "abbbd", "abbxd", "abbbd")
    assert card.steps == list("abbbd")
    stages = [(stage.name, stage.required, stage.repeats) for stage in card.procedure]
    assert stages == [("a", True, 1), ("b", True, 3), ("c", False, 1), ("d", True, 1)]
    assert "2. b (repeated, up to 3 times)\n3. c (optional, in 25% of runs)" in card.text


def test_steps_in_free_order_are_all_kept_once():
    card = learned("abcdz", "acdbz", "adbcz", "adcbz")
    assert sorted(card.steps) == list("abcdz")
    assert [stage.required for stage in card.procedure] == [True] * 5


def test_a_step_that_runs_take_anywhere_is_not_part_of_the_usual_order():
    assert learned("a?bcd", "a?bc?d", "a?bcd", "?abcd", "ab?cd?").steps == list("abcd")


def test_where_all_strays_have_one_name_a_rare_step_of_another_name_is_kept():
    assert learned("abxcd?", "?abxcd", "a?bcd", "abc?d", "abcd").steps == list("abxcd")


def test_a_run_without_steps_counts_but_does_not_shape_the_procedure():
    card = learned("", "", "", "ab")
    assert (card.steps, card.runs) == (["a", "b"], 4)


def test_very_long_runs_are_aligned_by_their_beginning():
    rng = random.Random(0)
    card = learned(*([f"s{rng.randrange(5)}" for _ in range(2000)] for _ in range(4)))
    assert 0 < len(card.steps) <= MAX_ALIGNED


def test_errors_and_what_mended_them_become_pitfalls(skills):
    for seconds in (12, 31):
        skills.record("job", ["build", Step("push", error=f"Traceback\ntimed out after {seconds} s"), "login", "push"])
    skills.record("job", ["build", Step("push", error="timed out after 7 s")], False)
    skills.record("job", ["build"], False, error=OSError("disk full"))
    card = skills.card("job")
    assert [(p.step, p.runs, p.error, p.recovery) for p in card.pitfalls] == [
        ("push", 3, "timed out after 7 s", ("login", "push")),
        ("build", 1, "OSError: disk full", ()),
    ]
    assert "What worked next: login, then push." in card.text
    assert card.step_statistics["push"].success_rate == 2 / 5


def test_how_failed_runs_differ_becomes_a_pitfall(skills):
    record(skills, "abc", "abc")
    card = record(skills, "axc", "axc", "a", "a", success=False)
    assert [(p.kind, p.step, p.runs) for p in card.pitfalls] == [("skipped", "b", 2), ("detour", "x", 2)]


def test_confidence_needs_many_runs_that_succeed_and_agree(skills):
    few, many = record(skills, "abc", "abc").confidence, record(skills, *["abc"] * 30).confidence
    assert few < 0.5 < 0.9 < many < 1
    assert record(skills, *["abc"] * 30, success=False).confidence < 0.5
    assert learned("abc", "abd", "xbc", "ayc").confidence < learned(*["abc"] * 4).confidence


def test_a_rewrite_waits_for_three_new_runs_while_statistics_stay_current(skills):
    record(skills, "abc", "abc")
    card = record(skills, "axc", "axc")
    assert (card.steps, card.runs, card.version) == (list("abc"), 4, 1)
    assert record(skills, "axc").version == 2


def test_a_small_gain_is_no_reason_to_rewrite():
    for least, version in ((0.05, 2), (0.95, 1)):
        with Skills(None, min_improvement=least) as skills:
            assert record(skills, "abc", "abc", "abcd", "abcd", "abcd").version == version


def test_rewrites_end_at_the_limit_but_agreeing_runs_do_not_use_it_up():
    with Skills(None, max_refines_per_task=1) as skills:
        assert record(skills, *["abc"] * 60).version == 1
        assert record(skills, *["abcd"] * 30).steps == list("abcd")
        card = record(skills, *["xyz"] * 30)
        assert (card.version, card.runs) == (2, 120)
        assert card.confidence < 0.1


def test_gates_come_from_the_settings_and_are_checked(hermes_home):
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("skills: {min_success_samples: 1}")
    with Skills(None) as skills:
        assert record(skills, "ab").steps == ["a", "b"]
    with pytest.raises(InputError, match="min_improvement"):
        Skills(None, min_improvement=2)


def test_a_rollback_holds_until_new_runs_speak_against_it(skills):
    record(skills, *["abc"] * 5, *["xyz"] * 30)
    assert skills.rollback("job", 1).steps == list("abc")
    card = record(skills, "abc", "abc", "abc")
    assert (card.version, card.runs, [stage.name for stage in card.procedure]) == (1, 38, list("abc"))
    assert record(skills, *["abd"] * 21).steps == list("abd")
    assert skills.card("job").version == len(skills.versions("job"))


def test_a_rollback_needs_somewhere_to_go(skills):
    with pytest.raises(InputError, match="no card for 'job'"):
        skills.rollback("job")
    record(skills, "ab", "ab")
    with pytest.raises(InputError, match="no earlier version"):
        skills.rollback("job")
    with pytest.raises(InputError, match="no version 7"):
        skills.rollback("job", 7)


GOALS = {
    "Deploy the billing service to staging": "please deploy billing to production",
    "Summarise yesterday's support tickets": "summarise the support ticket backlog",
    "部署计费服务到测试环境": "帮我把计费服务部署一下",
    "整理本周的会议纪要": "请整理一下上周会议纪要",
    "Gerar o relatório mensal de vendas": "gere os relatorios de vendas de março",
    "Erstelle die monatlichen Rechnungen für Kunden": "Bitte die Rechnung für den Kunden Meier erstellen",
}


def test_a_similar_goal_finds_the_card_in_each_language(skills):
    skills.record_many(Run(f"t{n}", ["a"], goal=goal) for n, goal in enumerate(GOALS) for _ in range(2))
    assert [skills.find(goal).task_type for goal in GOALS.values()] == [f"t{n}" for n in range(len(GOALS))]
    for other in ("cancel billing", "今天天气怎么样", "Qual é a capital?", "Wie spät ist es?", "", '" OR *', "42"):
        assert skills.find(other) is None


def test_a_goal_that_names_a_type_finds_its_card(skills):
    skills.record_many(Run(name, ["a"]) for name in ("code_review", "deploy") * 2)
    assert skills.find("Do a code review of the new parser and its long list of tests").task_type == "code_review"
    assert skills.find("deploying the shop tonight after the backup is done").task_type == "deploy"
    assert skills.find("review the budget") is None


def test_a_card_is_found_among_many_goals_with_the_same_words(skills):
    skills.record_many(Run("job", ["a"], goal="restart the web server") for _ in range(2))
    skills.record_many(Run(f"once-{n}", ["a"], goal=f"restart web server x{n}") for n in range(300))
    assert skills.find("restart our web server").task_type == "job"
