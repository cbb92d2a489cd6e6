"""URLs, logins and TLS."""

import asyncio
import base64
import binascii
import json
import os
import subprocess
import sys
import threading
import traceback
from urllib.parse import quote

import nkeys
import pytest

from hermes_synapse import Dispatcher, InputError, StorageError
from hermes_synapse.dispatch.queues.nats.address import parse
from tests.support.nats import HOST, Server
from tests.support.programs import find_program
from tests.support.tasks import PATIENCE, echo

SECRET = "s3cr" + os.urandom(6).hex()
ODD = f"{SECRET}/?#,@%:ü"


def works(url):
    with Dispatcher(url) as d:
        d.worker("t", echo)
        return d.submit("t", 7).result(PATIENCE) == 7


def refusal(url, kind=StorageError):
    """All that a traceback would show."""
    with pytest.raises(kind) as caught:
        Dispatcher(url)
    return "".join(traceback.format_exception(caught.value))


def test_a_url_may_name_several_servers_in_any_spelling():
    address = parse(" NATS://u:p@127.0.0.1, nats://u:p@127.0.0.1:5/,[::1]:6?Namespace=team-a&max-bytes=1e9 ")
    assert address.servers == ["127.0.0.1:4222", "127.0.0.1:5", "[::1]:6"]
    assert (address.settings.namespace, address.settings.max_bytes) == ("team-a", 10**9)
    assert address.login == {"user": "u", "password": "p"}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("nats://", "must look like"),
        ("nats://u:{}@127.0.0.1:port", "must look like"),
        *((f"nats://u:12{mark}{{}}@127.0.0.1", "must look like") for mark in "/?#,"),
        ("nats://127.0.0.1?password={}", "only settings are namespace"),
        ("nats://{}@127.0.0.1,other@127.0.0.1:5", "for all the servers"),
        ("nats://{}@127.0.0.1?namespace=a.b", "namespace must be"),
        ("nats://{}@127.0.0.1?replicas=9", "from 1 to 5"),
        ("nats://{}@127.0.0.1?ca=/no/such.pem", "as ca"),
        ("nats://{}@127.0.0.1?cert=/no/such.pem", "as cert"),
        ("nats://{}@127.0.0.1?ca=~no-such-user/ca.pem", "as ca"),
        ("nats://127.0.0.1?creds=~no-such-user/a.creds", "cannot read"),
        ("nats://{}@127.0.0.1?ca=%00", "cannot hold"),
    ],
)
def test_a_bad_url_is_explained_without_its_secret(url, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse(url.format(SECRET))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("config", "login"), [("user: ana, password", "ana:"), ("token", "")])
def test_a_password_or_a_token_is_checked_and_never_shown(tmp_path, caplog, config, login):
    caplog.set_level("DEBUG")
    with Server(tmp_path, f'authorization {{ {config}: "{ODD}" }}') as server:
        assert works(f"nats://{login}{quote(ODD, safe='')}@{server.address}")
        shown = refusal(f"nats://{login}{SECRET}@{server.address}") + refusal(f"nats://{server.address}")
    assert shown.count("Authorization Violation") == 2
    assert SECRET not in shown + caplog.text


def key_pair(kind):
    seed = bytes([nkeys.PREFIX_BYTE_SEED | kind >> 5, (kind & 31) << 3]) + os.urandom(32)
    return nkeys.from_seed(base64.b32encode(seed + binascii.crc_hqx(seed, 0).to_bytes(2, "little")).rstrip(b"="))


def jwt(issuer, subject, **claims):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "nats": {**claims, "version": 2}}
    signed = b".".join(part(json.dumps(each).encode()) for each in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
    return (signed + b"." + part(issuer.sign(signed))).decode()


def test_a_creds_file_logs_in_as_people_save_it(tmp_path):
    kinds = (nkeys.PREFIX_BYTE_OPERATOR, *[nkeys.PREFIX_BYTE_ACCOUNT] * 2, *[nkeys.PREFIX_BYTE_USER] * 2)
    operator, system, account, user, stranger = map(key_pair, kinds)
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = unlimited | dict.fromkeys(("conn", "mem_storage", "disk_storage", "streams", "consumer"), -1)
    config = f"""
        operator: "{jwt(operator, operator, type="operator")}"
        system_account: {system.public_key.decode()}
        resolver: MEMORY
        resolver_preload {{
            {system.public_key.decode()}: "{jwt(operator, system, type="account")}"
            {account.public_key.decode()}: "{jwt(operator, account, type="account", limits=limits)}"
        }}"""
    creds = tmp_path / "a b+c.creds"

    def save(seed):
        token = jwt(account, user, type="user", **unlimited)
        blocks = (("NATS USER JWT", token), ("USER NKEY SEED", seed.decode()))
        text = "".join(f"-----BEGIN {name}-----\n{value}\n------END {name}------\n\n" for name, value in blocks)
        creds.write_text(text, encoding="utf-8-sig", newline="\r\n")

    with Server(tmp_path / "server", config) as server:
        url = f"nats://{server.address}?creds={creds}"
        save(user.seed)
        assert works(url)
        save(stranger.seed)
        assert "Authorization Violation" in (shown := refusal(url))
        creds.write_bytes(stranger.seed)
        assert "not a creds file" in (shown := shown + refusal(url, InputError))
    assert stranger.seed.decode() not in shown


def certificate(folder, name):
    """A self-signed certificate for loopback, and its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = [find_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    # A copy of OpenSSL may come without settings of its own.
    (settings := folder / "openssl.cnf").write_text("[req]\ndistinguished_name = names\n[names]\n", encoding="utf-8")
    command += ["-config", settings, "-addext", "basicConstraints=critical,CA:TRUE"]
    command += ["-addext", f"subjectAltName=IP:{HOST}", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert.as_posix(), key.as_posix()


def test_tls_checks_both_certificates(tmp_path):
    (cert, _), (own, own_key) = certificate(tmp_path, "server"), certificate(tmp_path, "client")
    files = 'cert_file: "../server.pem", key_file: "../server.key", ca_file: "../client.pem"'
    config = f"tls {{ {files}, verify: true, timeout: 30 }}"
    with Server(tmp_path / "server", config) as server:
        assert works(f"tls://{server.address}?ca={cert}&cert={own}&key={own_key}")
        assert "certificate verify failed" in refusal(f"tls://{server.address}?cert={own}&key={own_key}")
        assert "cannot connect" in refusal(f"tls://{server.address}?ca={cert}")


def test_tls_never_falls_back_to_plain_text(common_server):
    assert "secure connection" in refusal(f"tls://{common_server.address}")


def test_a_server_without_jetstream_is_named_as_such(tmp_path):
    with Server(tmp_path, jetstream=False) as server:
        assert "with -js" in refusal(server.new_url())


def test_a_dead_server_in_the_url_is_passed_over(server, common_server):
    server.kill()
    assert works(common_server.new_url().replace("//", f"//{server.address},"))


def test_a_program_with_its_own_event_loop_can_use_the_queue(url):
    async def double(task):
        return 2 * task.payload

    async def main():
        with Dispatcher(url) as d:
            d.worker("t", double, concurrency=3)
            return d.submit("t", 5).result(PATIENCE), await asyncio.gather(*d.submit_many("t", range(3)))

    assert asyncio.run(main()) == (10, [0, 2, 4])
    assert "synapse-nats" not in [thread.name for thread in threading.enumerate()]


def test_a_missing_extra_gives_the_command_that_installs_it(url):
    program = "import sys, hermes_synapse; sys.modules['nats'] = None; hermes_synapse.Dispatcher(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", program, url], capture_output=True, text=True)
    assert 'pip install "hermes-synapse[nats]"' in done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_is_told_to_connect_again(url):
    program = "import os, sys, hermes_synapse; d = hermes_synapse.Dispatcher(sys.argv[1]); os.fork() or d.submit('t')"
    done = subprocess.run([sys.executable, "-c", program, url], capture_output=True, text=True, timeout=PATIENCE)
    assert "does not survive a fork" in done.stderr
