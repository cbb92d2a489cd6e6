import json
import shlex
import sys

import pytest

from hermes_synapse import ChatModel, InputError, MissingExtraError, ModelError, Run, Step
from hermes_synapse.app.skills import open_skills
from hermes_synapse.config import Config
from tests.support.model_server import ModelServer, Raw
from tests.support.programs import run_cli

BETTER = "Back up first, then build and ship."
EXAMPLES = [f"service-{letter}" for letter in "abcdefghijkl"]


def teach(skills):
    skills.record_many(Run("deploy", ["build", "ship"], goal=f"deploy {name}") for name in EXAMPLES)
    skills.record("deploy", [Step("ship", error="no backup was made")], False, goal="deploy")


def wants_a_backup(text, _example):
    return float("Back up" in text), "the data must be saved beforehand"


@pytest.fixture
def server():
    with ModelServer(f"```\n{BETTER}\n```") as running:
        yield running


@pytest.fixture
def evolve(skills, server):
    teach(skills)
    model = ChatModel(server.url, "mock", retries=0)
    yield lambda evaluator, **options: skills.evolve("deploy", evaluator, model=model, **options)
    model.close()


def test_a_text_that_wins_is_adopted_and_can_be_rolled_back(evolve, skills, server):
    found = evolve(wants_a_backup, examples=EXAMPLES, max_model_calls=2)
    assert (found.adopted, found.text, found.before, found.after) == (True, BETTER, 0.0, 1.0)
    assert all(part in server.received() for part in ("1. build", "must be saved", '"outcome": "succeeded"'))
    card = skills.card("deploy")
    assert (card.instructions, card.source, card.steps) == (BETTER, "evolved", ["build", "ship"])
    assert skills.rollback("deploy").instructions.startswith("Steps:")


def test_an_evolved_text_outlasts_a_change_of_steps(evolve, skills):
    evolve(wants_a_backup, max_model_calls=1)
    skills.record_many(Run("deploy", ["backup", "build", "ship"]) for _ in range(20))
    card = skills.card("deploy")
    assert (card.instructions, card.steps[0]) == (BETTER, "backup")


def test_a_text_that_only_knows_its_examples_by_heart_is_not_adopted(evolve, skills, server):
    seen = []

    def evaluator(text, example):
        if len(server.requests) == 0 or example in server.received():
            seen.append(example)
        return float(example in text)

    server.reply = lambda _: f"```\n{' '.join(sorted(set(seen)))}\n```"
    found = evolve(evaluator, examples=EXAMPLES * 2, max_model_calls=3)
    assert "service-" in found.text
    assert (found.adopted, found.after, found.held_out, skills.card("deploy").version) == (False, 0.0, 4, 1)


@pytest.mark.parametrize(("max_calls", "max_model_calls"), [(14, 50), (23, 50), (40, 50), (500, 3)])
def test_the_budget_is_never_exceeded(evolve, server, max_calls, max_model_calls):
    calls = []
    server.reply = lambda _: f"```\n{'better ' * 50 * len(server.requests)}\n```"  # each is better than the last
    evaluator = lambda text, example: calls.append(example) or len(text)  # noqa: E731
    found = evolve(evaluator, examples=EXAMPLES, max_calls=max_calls, max_model_calls=max_model_calls)
    assert found.adopted
    assert found.evaluator_calls == len(calls) <= max_calls
    assert found.model_calls == len(server.requests) <= max_model_calls


def test_it_writes_no_file_prints_nothing_and_sends_no_secret(evolve, server, secret, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    server.reply = f"```\nBack up with {secret}\n```"
    examples = [{"name": name, "password": "Falcon4471"} for name in EXAMPLES]
    found = evolve(lambda text, _: (float("Back up" in text), secret), examples=examples, max_model_calls=2)
    assert found.adopted
    assert not any(word in server.received() + found.text for word in (secret, "Falcon4471"))
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")


def test_a_model_that_fails_is_an_error_and_is_asked_once(evolve, server):
    server.reply = Raw(401, "bad key")
    with pytest.raises(ModelError, match="401"):
        evolve(wants_a_backup)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("evaluator", "options", "message"),
    [
        (wants_a_backup, {"examples": ["a", "b", "c", "a"]}, "at least 4 different"),
        (wants_a_backup, {"max_calls": 5}, "too few.*allow 14"),
        (wants_a_backup, {"max_model_calls": 0}, "max_model_calls"),
        (lambda *_: "good", {}, "finite number"),
        (lambda *_: float("nan"), {}, "finite number"),
        ("score.py", {}, "must be a function"),
    ],
)
def test_bad_input_costs_no_model_call(evolve, server, evaluator, options, message):
    with pytest.raises(InputError, match=message):
        evolve(evaluator, **options)
    assert server.requests == []


def test_no_model_is_ever_chosen_for_the_user(skills):
    teach(skills)
    with pytest.raises(InputError, match=r"llm\.base_url"):
        skills.evolve("deploy", wants_a_backup)


def test_a_missing_extra_says_how_to_install_it(evolve, monkeypatch):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(MissingExtraError, match=r"hermes-synapse\[gepa\]"):
        evolve(wants_a_backup)


JUDGE = """
import json, sys
def score(text, example):
    print("judging", example, file=sys.stderr if __name__ == "__main__" else sys.stdout)
    return float("Back up" in text)
def broken(text, example):
    raise KeyError("oops")
if __name__ == "__main__":
    print(json.dumps({"score": score(**json.load(sys.stdin)["payload"]), "feedback": "save the data"}))
"""


@pytest.fixture
def evolve_command(hermes_home, server, tmp_path):
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text(f"persistence: true\nllm: {{base_url: '{server.url}', model: mock}}")
    with open_skills(Config.load()) as skills:
        teach(skills)
    (tmp_path / "judge.py").write_text(JUDGE)
    (tmp_path / "examples.jsonl").write_text("\r\n\r\n".join(map(json.dumps, EXAMPLES[:4])), encoding="utf-16")
    return lambda *words: run_cli("skills", "evolve", "deploy", "--max-model-calls", "1", *words, cwd=tmp_path)


@pytest.mark.parametrize(
    "evaluator", ["judge:score", shlex.join([sys.executable, "judge.py"])], ids=["function", "command"]
)
def test_the_command_takes_a_function_or_a_program(evolve_command, evaluator):
    done = evolve_command("--evaluator", evaluator, "--examples", "examples.jsonl", "--json")
    assert json.loads(done.stdout)["adopted"], done.stderr
    assert BETTER in run_cli("skills", "show", "deploy").stdout


@pytest.mark.parametrize(
    ("evaluator", "status", "message"),
    [
        ("judge:absent", 2, "cannot load"),
        ("judge:broken", 1, "evaluator failed: KeyError"),
        (shlex.join([sys.executable, "-c", "print('fine')"]), 2, "must print a number"),
        (shlex.join([sys.executable, "-c", "exit(3)"]), 1, "exit status 3"),
    ],
    ids=["absent", "raises", "no score", "exits"],
)
def test_a_faulty_evaluator_is_named(evolve_command, evaluator, status, message):
    done = evolve_command("--evaluator", evaluator)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (status, True, False), done.stderr
