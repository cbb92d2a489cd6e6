"""A stand-in for a hosted chat model, on loopback."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer


@dataclass
class Raw:
    """An HTTP answer given as it is, for faults."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


def completion(message):
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listing = json.dumps({"object": "list", "data": [{"id": "mock", "object": "model"}]})
        self._send(Raw(200, listing) if self.path == "/v1/models" else Raw(404))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/v1/chat/completions":
            return self._send(Raw(404))
        request, model = json.loads(body), self.server.model
        model.requests.append(request)
        model.authorizations.append(self.headers.get("Authorization"))
        answer = model.reply(request) if callable(model.reply) else model.reply
        if isinstance(answer, Raw):
            return self._send(answer)
        whole = completion(answer if isinstance(answer, dict) else {"role": "assistant", "content": answer})
        if not request.get("stream"):
            return self._send(Raw(200, json.dumps(whole)))
        whole["object"] = "chat.completion.chunk"
        whole["choices"][0]["delta"] = whole["choices"][0].pop("message")
        events = f"data: {json.dumps(whole)}\n\ndata: [DONE]\n\n"
        return self._send(Raw(200, events, {"Content-Type": "text/event-stream"}))

    def _send(self, answer):
        data = answer.body.encode()
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ModelServer(LoopbackServer):
    """Answers with `reply`: a text, a whole message as a dict, a `Raw`, or a function from the request to one."""

    def __init__(self, reply="ok"):
        self.reply = reply
        self.requests = []
        self.authorizations = []
        super().__init__(_Handler)
        self._server.model = self
        self.url += "/v1"

    def received(self):
        """The text of every message that was sent to the model."""
        return "\n".join(str(message.get("content")) for request in self.requests for message in request["messages"])
