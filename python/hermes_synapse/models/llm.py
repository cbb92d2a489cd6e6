"""A client for any OpenAI-compatible chat endpoint. All that it sends is redacted first."""

import json
import os
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from hermes_synapse._base.extras import needs_extra
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError
from hermes_synapse.models.errors import ModelError
from hermes_synapse.privacy import Redactor, door

if TYPE_CHECKING:
    import httpx

__all__ = ["ChatModel", "LLMSettings", "ModelError", "configured_model"]

MAX_ANSWER_BYTES = 4 << 20
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_LONGEST_RETRY_WAIT = 10.0
# After an outage, calls fail at once for this long, so that a batch falls back to the rules without waiting each time.
_REST_SECONDS = 30.0
_JSON_ATTEMPTS = 16
_SHORTEST_SECRET = 8  # A shorter key is a placeholder, such as "ollama", that an error may well hold as a word.


@dataclass(frozen=True)
class LLMSettings:
    """The `llm` block."""

    base_url: str | None = None
    model: str | None = None
    api_key_env: str = "HERMES_SYNAPSE_LLM_KEY"
    timeout: float = 60.0


class _PassingError(ModelError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class ChatModel:
    """A chat model behind `base_url`, such as `http://127.0.0.1:11434/v1`. Safe to share between threads."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 2,
        redactor: Redactor | None = None,
    ) -> None:
        with needs_extra("llm", "A language model"):
            import httpx

        try:
            address = urlsplit(base_url)
            self._url = httpx.URL(address._replace(path=address.path.rstrip("/") + "/chat/completions").geturl())
        except (ValueError, httpx.InvalidURL):
            raise InputError("the model's base_url is not a valid URL") from None
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InputError("the model's base_url must begin with http:// or https:// and name a host")
        if timeout <= 0 or retries < 0:
            raise InputError("the model's timeout must be positive, and its retries not negative")
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("the model's API key holds characters that a header cannot carry")
        self.name, self._key = model, key
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._timeout = timeout
        self._retries = retries
        self._redactor = redactor or door()
        self._resting_until = 0.0
        # A proxy named in the environment cannot reach a model on this machine.
        self._client = httpx.Client(timeout=timeout, trust_env=self._url.host not in ("localhost", "127.0.0.1", "::1"))

    def complete(self, prompt: str, *, system: str | None = None) -> str:
        """The model's answer. Raises ModelError if there is none."""
        if time.monotonic() < self._resting_until:
            raise ModelError(f"model {self.name} failed a moment ago, and was not asked again")
        turns = [("system", system), ("user", prompt)]
        messages = [{"role": role, "content": self._redactor.redact(text)} for role, text in turns if text is not None]
        return self._answer_in(self._post_with_retries(json.dumps({"model": self.name, "messages": messages})))

    def complete_json(self, prompt: str, *, system: str | None = None) -> Any:
        """The first JSON object or list in the answer, which models like to wrap in prose or a code block."""
        answer = self.complete(prompt, system=system)
        position = 0
        for _ in range(_JSON_ATTEMPTS):
            opening = re.compile(r"[\[{]").search(answer, position)
            if opening is None:
                break
            try:
                return json.JSONDecoder().raw_decode(answer, opening.start())[0]
            except json.JSONDecodeError as error:
                # Going on from the fault keeps a piece of a cut-off value from passing as the whole.
                position = max(error.pos, opening.end())
            except (RecursionError, ValueError):
                break
        raise ModelError(f"model {self.name} did not answer with JSON")

    def close(self) -> None:
        self._client.close()

    def _post_with_retries(self, body: str) -> bytes:
        attempt = 0
        while True:
            try:
                return self._post(body)
            except _PassingError as error:
                wait = 0.25 * 2**attempt if error.wait is None else error.wait
                if attempt == self._retries or wait > _LONGEST_RETRY_WAIT:
                    self._resting_until = time.monotonic() + _REST_SECONDS
                    raise ModelError(str(error)) from None
            time.sleep(wait)
            attempt += 1

    def _post(self, body: str) -> bytes:
        import httpx

        try:
            with self._client.stream("POST", self._url, content=body, headers=self._headers) as response:
                data = self._read(response)
        except httpx.TimeoutException:
            # The model may still be working, and charging: do not ask again.
            message = f"model {self.name} did not answer within {self._timeout:g} s"
            raise _PassingError(message, wait=float("inf")) from None
        except httpx.HTTPError as error:
            raise _PassingError(f"cannot reach model {self.name} at {self._url.host}: {error}") from None
        if response.is_success:
            return data
        detail = data.decode(errors="replace")
        if len(self._key) >= _SHORTEST_SECRET:  # A local server's key can have any form, which no rule would know.
            detail = detail.replace(self._key, "[REDACTED:api_key]")
        detail = self._redactor.redact(detail)[:200]
        message = f"model {self.name} answered HTTP {response.status_code}: {detail}"
        if response.status_code not in _PASSING_STATUSES:
            raise ModelError(message)
        asked = response.headers.get("Retry-After", "")
        raise _PassingError(message, wait=float(asked) if asked.isdecimal() else None)

    def _read(self, response: "httpx.Response") -> bytes:
        import httpx

        # httpx times each read alone, so an endpoint that trickles bytes would never time out.
        deadline = time.monotonic() + self._timeout
        data = bytearray()
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > MAX_ANSWER_BYTES:
                raise ModelError(f"model {self.name} answered with more than {MAX_ANSWER_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the answer took too long")
        return bytes(data)

    def _answer_in(self, data: bytes) -> str:
        try:
            content = json.loads(data)["choices"][0]["message"]["content"]
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            # Local reasoning models put their thoughts ahead of the answer.
            answer: str = content.rpartition("</think>")[2].strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"model {self.name} did not answer with a chat completion") from None
        if not answer:
            raise ModelError(f"model {self.name} gave an empty answer")
        return answer


def configured_model(config: Config) -> ChatModel | None:
    """The model of the `llm` block, or None if there is none. No model is ever called by default."""
    settings = config.section("llm", LLMSettings)
    if not (settings.base_url or settings.model):
        return None
    if not (settings.base_url and settings.model):
        raise InputError("the llm settings need both base_url and model")
    key = os.environ.get(settings.api_key_env)
    return ChatModel(settings.base_url, settings.model, api_key=key, timeout=settings.timeout, redactor=door(config))
