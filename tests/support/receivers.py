"""A stand-in for a webhook or for Telegram's Bot API, on loopback."""

import json
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer
from tests.support.model_server import Raw


@dataclass
class Posted:
    path: str
    headers: dict
    body: dict


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        receiver.attempts.append(Posted(self.path, dict(self.headers), body))
        answer = receiver.faults.pop(0) if receiver.faults else None
        if answer == "hang up":
            return
        if answer is None:
            answer = self._as_telegram_would(body["text"]) if self.path.startswith("/bot") else Raw(200, "ok")
        if answer.status == 200:
            receiver.accepted.append(body)
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(answer.body.encode())} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer.body.encode())

    def _as_telegram_would(self, text):
        if text.strip() and len(text.encode("utf-16-le")) <= 2 * 4096:
            return Raw(200, '{"ok": true}')
        return Raw(400, '{"ok": false, "description": "Bad Request: message is empty or too long"}')

    def log_message(self, *_):
        pass


class Receiver(LoopbackServer):
    """Answers with each of `faults` in turn (a `Raw`, "hang up", or None for no fault), and then accepts."""

    def __init__(self):
        self.faults = []
        self.attempts = []
        self.accepted = []
        super().__init__(_Handler)
        self._server.receiver = self

    def text(self):
        return "".join(body["text"] for body in self.accepted)
