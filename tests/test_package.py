import subprocess
import sys

import pytest

import hermes_synapse

IMPORT_AND_REPORT = """
import os, sys
touched = []
def watch(event, arguments):
    if event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        touched.append(arguments[0])
sys.addaudithook(watch)
before = set(sys.modules)
import hermes_synapse
loaded = {name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
import threading
print(loaded, threading.active_count(), touched)
"""


def test_importing_loads_no_other_package_starts_no_thread_and_writes_nothing():
    shown = subprocess.run([sys.executable, "-B", "-c", IMPORT_AND_REPORT], capture_output=True, text=True, check=True)
    assert shown.stdout.strip() == "{'hermes_synapse'} 1 []"


def test_every_public_name_can_be_imported():
    assert all(getattr(hermes_synapse, name) is not None for name in hermes_synapse.__all__)
    assert sorted(hermes_synapse.__all__) == sorted(hermes_synapse._HOMES)


def test_a_misspelt_name_is_an_import_error():
    with pytest.raises(ImportError, match="Ruoter"):
        from hermes_synapse import Ruoter  # noqa: F401
