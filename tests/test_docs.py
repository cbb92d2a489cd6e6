import os
import re
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks import chart
from hermes_synapse.config import Config
from hermes_synapse.hosts.doctor import settings
from tests.support import manual
from tests.support.hermes import StateDb
from tests.support.platforms import QEMU, WINE
from tests.support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def pages_with(*languages):
    pages = [page for page in PAGES if any(block.language in languages for block in manual.blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in PAGES[0].read_text("utf-8")
    ] == []


def test_the_chart_shows_the_table():
    assert chart.CHART.read_text("utf-8") == chart.current(), "run `python -m benchmarks.chart`"


def write_sample_home(home):
    StateDb(home).chat(
        "20260528_090000_a1b2c3",
        "I live in Porto, and I am allergic to walnuts.",
        "Noted.",
        "Which port does the greenhouse logger use?",
        "Port 8125. Restart it with systemctl restart greenhouse.",
        "The billing migration must not lock the invoices table. The release date is 12 June.",
        "Understood: no locks on invoices.",
        time=time.time() - 3600,
    ).curate(user=["Prefers short answers."], memory=["The staging database is called billing_stage."])


@pages_with("python", "sh")
def test_the_examples_run_in_order(page, tmp_path, hermes_home, monkeypatch):
    if os.name == "nt" and any(block.language == "sh" for block in manual.blocks(page)):
        pytest.skip("its examples are for a POSIX shell")
    if (WINE or QEMU) and "ffi.compile(" in page.read_text("utf-8"):
        pytest.skip("an example compiles C, and there is no compiler for the emulated system")
    write_sample_home(hermes_home)
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts")]
    monkeypatch.setenv("PATH", os.pathsep.join(folders), prepend=os.pathsep)
    (folder := tmp_path / "reader").mkdir()
    with (tmp_path / "output").open("w+b") as output:
        command = [sys.executable, manual.__file__, page]
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        reader = subprocess.Popen(command, cwd=folder, start_new_session=True, **streams)
        try:
            reader.wait()
        finally:
            if os.name != "nt":
                with suppress(ProcessLookupError, PermissionError):  # what an example left in the background
                    os.killpg(reader.pid, signal.SIGKILL)
        output.seek(0)
        assert reader.returncode == 0, output.read().decode("utf-8", "replace")


@pages_with("yaml")
def test_the_settings_are_valid(page, hermes_home):
    hermes_home.mkdir()
    for block in manual.blocks(page):
        if block.language == "yaml" and not block.file:
            (hermes_home / "synapse.yaml").write_text(block.text, "utf-8")
            findings = settings.check(Config.load())
            assert [found.detail for found in findings if found.name == "settings" and found.status != "ok"] == []
