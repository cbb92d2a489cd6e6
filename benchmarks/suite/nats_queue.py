"""The Dispatcher on a nats-server on loopback. Without that program asv skips these."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from . import Benchmark
from .dispatch import all_at_once, staffed
from .sqlite_queue import round_trips


class NoOpTasks(Benchmark):
    server = None

    def setup(self):
        if not (program := shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")):
            raise NotImplementedError
        self.folder = tempfile.TemporaryDirectory()
        place = ["-a", "127.0.0.1", "-p", "-1", "-sd", self.folder.name, "--ports_file_dir", self.folder.name]
        self.server = subprocess.Popen([program, "-js", *place], stderr=subprocess.DEVNULL)
        while not (ports := "".join(file.read_text() for file in Path(self.folder.name).glob("*.ports"))):
            if self.server.poll() is not None:
                raise RuntimeError("nats-server did not start")
            time.sleep(0.02)
        self.dispatcher = staffed(1, url=json.loads(ports)["nats"][0])

    def teardown(self):
        if self.server:
            try:
                self.dispatcher.close()
            finally:
                self.server.kill()
                self.server.wait()
                self.folder.cleanup()

    def time_round_trips(self):
        round_trips(self.dispatcher, 50)

    def time_submit_many(self):
        all_at_once(self.dispatcher, 2000)

    peakmem_submit_many = time_submit_many
