import re

from tests.support.programs import run_cli


def test_the_demo_briefs_every_task_leaks_nothing_and_leaves_nothing(hermes_home, monkeypatch):
    monkeypatch.setenv("HERMES_SENSITIVE_FILTER_ENABLED", "false")  # the user's settings do not reach it
    done = run_cli("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"fact they need +5,000\n +Briefs with a secret +0\n", done.stdout)
    assert "with the token [REDACTED:" in done.stdout
    assert not any(hermes_home.parent.iterdir())
