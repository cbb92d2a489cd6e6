import json
import os
import sys
from pathlib import Path

import pytest

from hermes_synapse import Dispatcher, InputError
from hermes_synapse.dispatch import Command, TaskFailed
from hermes_synapse.text.fence import END_MARKER, MARKER, fence
from tests.support.platforms import SLOWDOWN
from tests.support.tasks import PATIENCE, eventually, fake_token, is_running

# Starts a child, and a grandchild that leaves the process group, then all three note their ids and hang.
TREE = """
import os, subprocess, sys, time
folder, depth = sys.argv[1], int(sys.argv[2])
if depth < 2:
    subprocess.Popen([sys.executable, __file__, folder, str(depth + 1)], start_new_session=depth == 1)
open(os.path.join(folder, f"{os.getpid()}.pid"), "w").close()
time.sleep(120)
"""


@pytest.fixture
def d():
    with Dispatcher() as dispatcher:
        yield dispatcher
        dispatcher.close(0)


def run(d, code, *words, payload=None, **options):
    d.worker("t", Command([sys.executable, "-c", f"import json, os, sys\n{code}", *words]))
    return d.submit("t", payload, **{"retries": 0, **options}).result(PATIENCE)


def test_the_task_is_on_stdin_and_stdout_is_the_result(d):
    code = "print(os.environ['HERMES_SYNAPSE_TASK_ID'], json.dumps(json.load(sys.stdin), ensure_ascii=False))"
    id, task = run(d, code, payload={"n": "ç"}, goal="审查", context="brief", id="任务").split(" ", 1)
    assert id == "任务"
    assert json.loads(task) == {
        "id": "任务",
        "type": "t",
        "goal": "审查",
        "payload": {"n": "ç"},
        "context": "brief",
        "attempt": 1,
        "peer": None,
    }


def test_a_program_need_not_read_a_large_task(d):
    assert run(d, "sys.stderr.write('x ' * 500_000); print('ok')", payload="x" * 1_000_000) == "ok"


def test_the_prompt_is_one_word_that_no_shell_or_text_can_break(d):
    goal = f"$(touch x); '\" {{prompt_file}} \0 {END_MARKER}"
    words = ["{prompt}", "--query={prompt}", "echo {prompt}"]
    prompt, option, script = json.loads(
        run(d, "print(json.dumps(sys.argv[1:]))", *words, goal=goal, context=fence("the brief"), payload={"pr": 7})
    )
    assert prompt.startswith(f"{MARKER}\nthe brief\n{END_MARKER}\n\n$(touch x); '\" {{prompt_file}}")
    assert prompt.endswith('Payload: {"pr": 7}')
    assert (prompt.count(MARKER), prompt.count(END_MARKER)) == (1, 1)
    assert (option, script) == (f"--query={prompt}", "echo {prompt}")


def test_the_prompt_file_is_private_and_removed(d):
    code = "f = sys.argv[1]; print(json.dumps([f, os.stat(f).st_mode & 0o777, open(f, encoding='utf-8').read()]))"
    name, mode, text = json.loads(run(d, code, "{prompt_file}", goal="长" * 200_000))
    assert text.startswith(MARKER)
    assert text.endswith("长" * 200_000)
    assert mode == 0o600 or os.name == "nt"
    assert not Path(name).exists()


def test_a_prompt_too_long_for_a_command_line_fails_once_and_names_the_way_out(d):
    with pytest.raises(TaskFailed, match=r"after 1 attempt: .*use \{prompt_file\}"):
        run(d, "", "{prompt}", goal="x" * 3_000_000, retries=3)


def test_a_failure_shows_the_status_and_the_end_of_stderr_without_secrets(d):
    code = f"sys.stderr.write('noise ' * 100_000 + 'bad key {fake_token()}'); sys.exit(3)"
    with pytest.raises(TaskFailed, match=r"(?s)exit status 3: noise.*bad key \[REDACTED:\S+\]$") as caught:
        run(d, code)
    assert len(str(caught.value)) < 5000


def test_status_75_pauses_without_using_an_attempt(d, tmp_path):
    code = "if not os.path.exists(sys.argv[1]): open(sys.argv[1], 'w'); print(0.05); sys.exit(75)\n"
    assert run(d, code + "print(json.load(sys.stdin)['attempt'])", tmp_path / "seen") == "1"


def test_endless_output_fails_once(d):
    with pytest.raises(TaskFailed, match=r"after 1 attempt: .*limit of 8,388,608 bytes"):
        run(d, "while True: print('x' * 65536)", retries=3)


@pytest.mark.parametrize("ending", ["timeout", "cancel", "close"])
def test_the_whole_process_tree_is_killed(d, tmp_path, ending):
    script = tmp_path / "tree.py"
    script.write_text(TREE)
    d.worker("t", Command([sys.executable, script, tmp_path, "0"]))
    handle = d.submit("t", retries=0, timeout=2 * SLOWDOWN if ending == "timeout" else None)
    if ending != "timeout":
        eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 3)
        handle.cancel() if ending == "cancel" else d.close(0)
    with pytest.raises(TaskFailed, match="timed out after" if ending == "timeout" else "cancelled"):
        handle.result(PATIENCE)
    pids = [int(file.stem) for file in tmp_path.glob("*.pid")]
    assert pids
    eventually(lambda: not any(map(is_running, pids)))


def test_a_child_that_keeps_the_pipe_open_does_not_hold_up_the_result(d):
    code = "import subprocess; print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(120)']).pid)"
    pid = int(run(d, code))
    eventually(lambda: not is_running(pid))


@pytest.mark.parametrize(
    ("command", "cause"), [(" ", "empty"), ("no-such-program-here x", "no such program"), ("echo 'x", "quotation")]
)
def test_a_command_that_cannot_run_is_refused_at_once(command, cause):
    with pytest.raises(InputError, match=cause):
        Command(command)


def test_a_variable_in_front_of_a_command_is_explained_without_its_value():
    with pytest.raises(InputError, match="cannot set API_KEY") as caught:
        Command(f"API_KEY={(key := fake_token())} python worker.py")
    assert key not in str(caught.value)
