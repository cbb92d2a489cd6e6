from importlib.metadata import version

from tests.support.programs import run_cli


def test_the_version_is_that_of_the_installed_package():
    assert version("hermes-synapse") in run_cli("--version").stdout


def test_an_unknown_command_is_bad_usage():
    done = run_cli("nonesuch")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nonesuch" in done.stderr
