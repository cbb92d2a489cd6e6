import os

import pytest

from tests.support.receivers import Receiver


@pytest.fixture(autouse=True)
def _no_real_bot(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TELEGRAM_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
