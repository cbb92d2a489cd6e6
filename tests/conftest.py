import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the tests of Ctrl-C would wait out.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Models are downloaded once, into the checkout.
os.environ.setdefault("HF_HOME", str(Path(__file__).resolve().parents[1] / "build" / "models"))


def _move_home(patch, folder):
    for name in [name for name in os.environ if name.startswith(("HERMES_", "OPENCLAW_", "OPENAI_"))]:
        patch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        patch.setenv(name, str(folder))
    patch.setenv("HERMES_HOME", str(folder / ".hermes"))


@pytest.fixture(scope="session", autouse=True)
def _home_for_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _move_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def hermes_home(tmp_path_factory, monkeypatch):
    """Every test has a home folder of its own. This is the Hermes home inside it, which does not exist yet."""
    folder = tmp_path_factory.mktemp("home")
    _move_home(monkeypatch, folder)
    return folder / ".hermes"
