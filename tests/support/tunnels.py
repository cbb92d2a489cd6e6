"""A real `ssh -L` to a private sshd on loopback, a service behind it, and a watchdog over it. POSIX only."""

import getpass
import json
import os
import shlex
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from hermes_synapse.cron.watchdog import Probe
from tests.support.loopback import LoopbackServer
from tests.support.programs import CLI, find_program
from tests.support.tasks import eventually


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class _Service(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.probes += 1
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class TunnelRig(ExitStack):
    """`home` gets the `watchdog` settings for the tunnel. Everything is ended on leaving."""

    def __init__(self, home, **settings):
        super().__init__()
        self.home, self._settings = Path(home), settings
        self.folder = self.home / "ssh"

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.service = self.enter_context(LoopbackServer(_Service))._server
        self.service.status, self.service.probes = 200, 0
        self.ports = self._start_sshd(), _free_port(), self.service.server_port
        self.url = f"http://127.0.0.1:{self.ports[1]}/health"
        # The shell notes its process id, and then becomes ssh.
        command = ["sh", "-c", 'echo $$ >> "$0"; exec "$@"', str(self.folder / "pids"), *self._ssh()]
        block = {"url": self.url, "command": shlex.join(command), **self._settings}
        (self.home / "synapse.yaml").write_text(json.dumps({"watchdog": block}))
        self._probe = Probe(self.url, 0.25)
        return self

    def start(self, command=(*CLI, "watchdog")):
        environment = {**os.environ, "HERMES_HOME": str(self.home)}
        errors = self.enter_context((self.folder / "stderr").open("ab"))
        return self.enter_context(_running(command, env=environment, stderr=errors))

    def healthy(self):
        return not self._probe().problem

    def pids(self):
        """Of every ssh that was started."""
        file = self.folder / "pids"
        return [int(pid) for pid in file.read_text().split()] if file.exists() else []

    def log(self):
        file = self.home / "logs" / "synapse-watchdog.log"
        return file.read_text() if file.exists() else ""

    def _start_sshd(self):
        folder, port = self.folder, _free_port()
        for name in ("host", "client"):
            subprocess.run([find_program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", folder / name], check=True)
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        (folder / "config").write_text(
            f'ListenAddress 127.0.0.1:{port}\nHostKey "{folder}/host"\nAuthorizedKeysFile "{folder}/client.pub"\n'
            "PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"MaxSessions 0\nPermitOpen 127.0.0.1:{self.service.server_port}\n"
        )
        if os.getuid() == 0 and Path("/run").is_dir():
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # As root, sshd confines its children to this folder.
        log = folder / "sshd.log"
        self.enter_context(_running([find_program("sshd"), "-D", "-f", folder / "config", "-E", log]))
        eventually(lambda: log.exists() and "listening" in log.read_text())
        return port

    def _ssh(self):
        sshd, local, service = self.ports
        options = ["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "ExitOnForwardFailure=yes"]
        options += [f'UserKnownHostsFile="{self.folder}/known"', "StrictHostKeyChecking=yes"]
        return [
            *(find_program("ssh"), "-N", "-F", "none", "-i", str(self.folder / "client"), "-p", str(sshd)),
            *(f"-o{option}" for option in options),
            *("-L", f"127.0.0.1:{local}:127.0.0.1:{service}", f"{getpass.getuser()}@127.0.0.1"),
        ]
