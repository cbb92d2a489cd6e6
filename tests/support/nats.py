"""Real nats-servers with JetStream. Every listener is on 127.0.0.1."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count

from hermes_synapse import StorageError
from hermes_synapse.dispatch.queues.nats.address import parse
from hermes_synapse.dispatch.queues.nats.link import Link
from tests.support.programs import find_program
from tests.support.tasks import eventually

HOST = "127.0.0.1"
_namespaces = count()


def free_ports(number):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(number)]


class Server:
    """`config` is added to its configuration file. It keeps its port and its data when it is started again."""

    def __init__(self, folder, config="", *, port=None, jetstream=True):
        folder.mkdir(parents=True, exist_ok=True)
        self.port = port or free_ports(1)[0]
        self.address = f"{HOST}:{self.port}"
        self._log = folder / "server.log"
        (folder / "server.conf").write_text(f"listen: {self.address}\n{config}\n", encoding="utf-8")
        self._command = [find_program("nats-server"), "-c", folder / "server.conf", "-l", self._log]
        if jetstream:
            self._command += ["-js", "-sd", folder]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._log.write_bytes(b"")
        self.process = subprocess.Popen(self._command, cwd=self._log.parent)
        eventually(lambda: self.process.poll() is not None or b"Server is ready" in self._log.read_bytes())
        assert self.process.poll() is None, self._log.read_text(encoding="utf-8")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_url(self):
        return new_url(self.address)


def new_url(address):
    """The URL of an empty queue."""
    return f"nats://{address}?namespace=n{next(_namespaces)}"


def api(url, subject, body=None):
    """The answer to one request to JetStream's API."""
    with closing(Link(parse(url))) as link:
        return json.loads(link.ask([(f"$JS.API.{subject}", json.dumps(body).encode() if body else b"", None)])[0])


def stream_name(url, kind):
    return f"{'KV_' * (kind in ('tasks', 'control'))}synapse_{parse(url).settings.namespace}_{kind}"


def stream_info(url, kind):
    return api(url, f"STREAM.INFO.{stream_name(url, kind)}")


class Cluster:
    def __init__(self, folder):
        ports = free_ports(6)
        routes = ", ".join(f"nats://{HOST}:{port}" for port in ports[3:])
        self.servers = {
            name: Server(
                folder / name,
                f"server_name: {name}\ncluster {{ name: test, listen: {HOST}:{route}, routes: [{routes}] }}",
                port=port,
            )
            for name, port, route in zip("abc", ports[:3], ports[3:], strict=True)
        }
        self.address = ",".join(server.address for server in self.servers.values())

    def new_url(self):
        return new_url(self.address)

    def leader(self, url, kind="tasks"):
        """The server that leads one of the queue's streams, once there is one."""

        def name():
            with suppress(StorageError):
                return stream_info(url, kind).get("cluster", {}).get("leader")

        return self.servers[eventually(name)]

    def accepts_replicas(self):
        with suppress(StorageError):
            if "error" not in api(self.new_url(), "STREAM.CREATE.ready", {"name": "ready", "num_replicas": 3}):
                return True
        time.sleep(0.2)
        return False


@contextmanager
def cluster(folder):
    """Three servers that have found each other."""
    nodes = Cluster(folder)
    with ExitStack() as stack:
        for server in nodes.servers.values():
            stack.enter_context(server)
        eventually(nodes.accepts_replicas)
        yield nodes
