"""The three services on loopback, with the routes and shapes of their SDKs."""

import json
import re
import secrets
import sys
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest

from hermes_synapse import Memory
from hermes_synapse.config import Config
from tests.support.loopback import LoopbackServer

_RECORD = {"id": "x", "workspace_id": "w", "created_at": "2026-01-01T00:00:00Z", "is_active": True}
_UNITS = {f"{kind}_work_units": 0 for kind in ("total", "completed", "in_progress", "pending")}


class Service:
    def __init__(self, name):
        self.name, self.key = name, secrets.token_hex(12)
        self.threads, self.requests, self.answers = {}, [], []
        self.status, self.lose_answer = 200, False
        self.refusals = {}  # the status for a request that holds this text
        self.url, self.written = "", threading.Event()

    @property
    def texts(self):
        return sorted(text for _, texts in self.threads.values() for text in texts)

    def add(self, space, thread, texts):
        self.threads.setdefault(thread, (space, []))[1].extend(texts)
        self.written.set()
        if self.lose_answer:
            self.status = 504

    def find(self, space):
        return self.answers + [text for owner, texts in self.threads.values() if owner == space for text in texts]

    def honcho(self, route, query, body):
        if route.endswith("/queue/status"):
            return _UNITS
        if found := re.fullmatch(r"POST /v3/workspaces/[^/]+/sessions/([^/]+)/messages", route):
            self.add(body["messages"][0]["peer_id"], found[1], [each["content"] for each in body["messages"]])
            return [{**each, **_RECORD, "session_id": found[1], "token_count": 1} for each in body["messages"]]
        if found := re.fullmatch(r"DELETE /v3/workspaces/[^/]+/sessions/([^/]+)", route):
            return self.threads.pop(found[1], None) and {}
        if route.endswith("/conclusions/query"):
            return [{**_RECORD, **body["filters"], "content": t} for t in self.find(body["filters"]["observed_id"])]
        return _RECORD if re.fullmatch(r"POST /v3/workspaces(/[^/]+/(peers|sessions))?", route) else None

    def mem0(self, route, query, body):
        if route == "POST /v3/memories/add/":
            self.add(body["user_id"], body["run_id"], [each["content"] for each in body["messages"]])
            return {"event_id": "e"}
        if route == "POST /v3/memories/search/":
            return {"results": [{"memory": text} for text in self.find(body["filters"]["AND"][0]["user_id"])]}
        if route == "DELETE /v1/memories/":
            return self.threads.pop(query["run_id"], None) and {}
        return {"org_id": "o", "project_id": "p"} if route == "GET /v1/ping/" else None

    def supermemory(self, route, query, body):
        if found := re.fullmatch(r"POST /ns/([^/]+)/document", route):
            self.add(found[1], body["id"], [part.removeprefix("user: ") for part in body["content"].split("\n\n")])
            return {"id": body["id"], "status": "queued"}
        if found := re.fullmatch(r"POST /ns/([^/]+)/search", route):
            return {"results": [{"id": "x", "memory": text} for text in self.find(found[1])], "searchTime": 1}
        if re.fullmatch(r"DELETE /ns/[^/]+/document", route):
            errors = [{"id": each, "error": "unknown"} for each in body["ids"] if not self.threads.pop(each, None)]
            return {"count": 1 - len(errors), "errors": errors}
        return {"namespaces": []} if route == "GET /ns" else None


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        service, url = self.service, urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        service.requests.append(request := f"{self.command} {self.path} {raw}")
        answer, known = None, self.headers.get("Authorization", "").endswith(service.key)
        refusal = next((status for text, status in service.refusals.items() if text in request), None)
        if known and not refusal and service.status == 200:
            route = f"{self.command} {url.path}"
            answer = getattr(service, service.name)(route, dict(parse_qsl(url.query)), json.loads(raw or "{}"))
        failure = refusal or (service.status if service.status != 200 else 404 if answer is None else None)
        status = (failure or 200) if known else 401
        data = json.dumps(answer if status == 200 else {"detail": self.headers.get("Authorization")}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass


@pytest.fixture
def open_store(hermes_home, monkeypatch):
    hermes_home.mkdir()
    monkeypatch.setenv("HERMES_PERSISTENCE_ENABLED", "true")
    monkeypatch.setattr("hermes_synapse.memory.providers.link.POLL_SECONDS", 600)
    monkeypatch.setattr("hermes_synapse.memory.providers.link.READ_SECONDS", 60)
    return lambda: Memory(hermes_home / "insights.db", config=Config.load())


@pytest.fixture(params=["honcho", "mem0", "supermemory"])
def service(request, hermes_home, open_store):
    name = request.param
    if name == "honcho" and sys.version_info < (3, 11):
        pytest.skip("Honcho's SDK needs Python 3.11")
    service = Service(name)
    with LoopbackServer(type("Handler", (Handler,), {"service": service})) as server:
        service.url = server.url
        (hermes_home / "config.yaml").write_text(
            f"memory:\n  provider: {name}\n  {name}_api_key: {service.key}\n  {name}_url: {service.url}\n",
            encoding="utf-8",
        )
        yield service
