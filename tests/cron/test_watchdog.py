import getpass
import os
import re
import signal
import socket
import subprocess
import sys

import pytest

from hermes_synapse.cron.watchdog.probe import diagnose
from hermes_synapse.cron.watchdog.tunnel import Tunnel
from tests.support.nats import free_ports
from tests.support.platforms import SLOWDOWN
from tests.support.programs import CLI, run_cli
from tests.support.tasks import eventually, is_running
from tests.support.tunnels import TunnelRig


@pytest.fixture
def rig(hermes_home):
    if os.name == "nt":
        pytest.skip("needs sshd and POSIX signals")
    # Patient enough that a busy machine does not pass for a hung tunnel.
    with TunnelRig(hermes_home, interval=0.1, timeout=2 * SLOWDOWN, startup=60 * SLOWDOWN) as rig:
        yield rig


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def assert_names_nothing(rig):
    said = re.sub(r"process \d+", "", rig.log() + (rig.folder / "stderr").read_text())
    assert [word for word in ("127.0.0.1", getpass.getuser() + "@", *map(str, rig.ports)) if word in said] == []


def test_a_killed_and_a_stopped_tunnel_are_replaced(rig):
    watchdog = rig.start()
    eventually(lambda: "healthy" in rig.log())
    for how, logged in ((signal.SIGKILL, "ended with status 137"), (signal.SIGSTOP, "stopped carrying traffic")):
        old = rig.pids()[-1]
        os.kill(old, how)
        eventually(lambda logged=logged: "healthy" in rig.log().partition(logged)[2])
        assert rig.pids()[-1] != old
        assert is_gone(old)
    assert run_cli("watchdog", "--probe").stdout == "healthy\n"
    watchdog.terminate()
    assert watchdog.wait() == 0
    eventually(lambda: is_gone(rig.pids()[-1]))
    assert_names_nothing(rig)
    assert run_cli("watchdog", "--probe").returncode == 1


def test_a_sick_service_is_logged_once_and_its_tunnel_is_kept(rig):
    rig.service.status = 503
    rig.start()
    eventually(lambda: rig.service.probes > 6)
    assert (len(rig.pids()), rig.log().count("HTTP 503")) == (1, 1)


def test_the_scheduled_check_restarts_a_dead_watchdog_and_leaves_a_live_one(rig):
    assert "@reboot" in run_cli("cron", "add", "watchdog", "--scheduler", "crontab").stdout
    check = [sys.executable, rig.home / "scripts" / "synapse-watchdog.py"]
    first = rig.start(check)
    eventually(rig.healthy)
    again = subprocess.run(check, capture_output=True, timeout=120)
    assert (again.returncode, again.stderr, len(rig.pids())) == (0, b"", 1)
    first.kill()
    eventually(lambda: is_gone(rig.pids()[0]))
    rig.start(check)
    eventually(rig.healthy)


def test_a_refused_login_is_explained_without_its_names(rig):
    (rig.folder / "client.pub").write_text("")
    rig.start()
    eventually(lambda: "status 255: the server refused the login" in rig.log())
    assert_names_nothing(rig)


def test_any_program_is_replaced_when_it_dies_and_ends_with_a_killed_watchdog(tmp_path, hermes_home):
    serve = """if True:
        import os, socket, sys, time
        server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
        open(f"{time.time_ns()}.{os.getpid()}.pid", "w").close()
        while True:
            with server.accept()[0] as client:
                client.recv(65536)
                client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n")"""

    def started():
        return [int(file.stem.split(".")[1]) for file in sorted(tmp_path.glob("*.pid"))]

    (port,) = free_ports(1)
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("watchdog: {timeout: 30, startup: 600}", encoding="utf-8")
    command = [*CLI, "watchdog", "--url", f"http://127.0.0.1:{port}/", "--", sys.executable, "-c", serve, str(port)]
    with subprocess.Popen(command, cwd=tmp_path) as watchdog:
        try:
            os.kill(eventually(started)[0], signal.SIGTERM)
            eventually(lambda: len(started()) == 2)
        finally:
            watchdog.kill()
    eventually(lambda: not is_running(started()[-1]))


def test_error_10013_points_to_a_vpn_or_firewall():
    health = diagnose(OSError(10013, "An attempt was made to access a socket in a way forbidden"))
    assert ("VPN or firewall" in health.problem, health.blames_tunnel) == (True, False)
    assert not diagnose(socket.gaierror(-2, "unknown")).blames_tunnel
    tunnel = Tunnel([sys.executable, "-c", "exit('bind [127.0.0.1]:8000: Permission denied')"])
    assert tunnel.wait(60) == 1
    eventually(lambda: tunnel.cause)
    tunnel.close()
    assert tunnel.cause == health.problem


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--url", "http://me:pw@127.0.0.1/", "--probe"], "no user or password"),
        (["--", "no-such-tunnel"], "not a program"),
    ],
)
def test_bad_settings_are_named(arguments, cause):
    done = run_cli("watchdog", *arguments)
    assert (done.returncode, cause in done.stderr, "pw@" in done.stderr) == (2, True, False)
