"""A worker that is a program."""

import errno
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hermes_synapse._base.files import StrPath, sniff_encoding
from hermes_synapse.dispatch.errors import PermanentError, RetryAfter
from hermes_synapse.dispatch.journal import AttemptFailed
from hermes_synapse.dispatch.processes import Process
from hermes_synapse.dispatch.task import Task
from hermes_synapse.errors import InputError
from hermes_synapse.text.fence import END_MARKER, MARKER, defuse, fence

RETRY_LATER = 75  # EX_TEMPFAIL
_LONGEST_PAUSE = 60

# Only a whole word or an option's value: inside a longer word, such as a script for `sh -c`, the text would be code.
_PLACEHOLDER = re.compile(r"(--?[\w-]+=)?\{(prompt|prompt_file)\}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_SECONDS = re.compile(r"\s*[0-9]{1,6}(\.[0-9]+)?\s*")


class Command:
    """Runs a program for each task, without a shell. Its stdout is the result.

    The program gets the task as one JSON object on stdin, and HERMES_SYNAPSE_TASK_ID. The word `{prompt}` becomes the
    context, goal and payload as text, and `{prompt_file}` the name of a private file that holds the same. Status 0 is
    done, 75 is retry later, and any other is a failed attempt.
    """

    def __init__(self, command: str | Sequence[StrPath]) -> None:
        self._words = split_words(command) if isinstance(command, str) else [os.fspath(word) for word in command]
        if not self._words:
            raise InputError("the command is empty")
        program = find_program(self._words[0])
        if program is None and (assigned := _ASSIGNMENT.match(self._words[0])):  # Its value is often a key.
            raise InputError(f"a command runs without a shell, so it cannot set {assigned[1]}: export that beforehand")
        if program is None:
            raise InputError(f"cannot run {self._words[0]!r}: there is no such program, or it is not executable")
        self._words[0] = program
        self._wanted = {found[2] for word in self._words if (found := _PLACEHOLDER.fullmatch(word))}
        if "prompt" in self._wanted and sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
            raise InputError(f"cmd.exe would run parts of a {{prompt}} given to {program}; use {{prompt_file}}")
        self._pause, self._paused_at = 0, 0.0

    def __call__(self, task: Task) -> str:
        status, stdout, stderr = self._run(task)
        if status == RETRY_LATER:
            if not self._pause or task._began >= self._paused_at:  # Tasks turned away together count as one refusal.
                self._pause, self._paused_at = min(2 * self._pause or 1, _LONGEST_PAUSE), time.monotonic()
            raise RetryAfter(float(stdout) if _SECONDS.fullmatch(stdout) else self._pause)
        self._pause = 0
        if status != 0:
            ending = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
            detail = stderr.strip() or stdout.strip()
            raise AttemptFailed(f"{ending}: {detail}" if detail else ending)
        return stdout.removesuffix("\n").removesuffix("\r")

    def _run(self, task: Task) -> tuple[int, str, str]:
        fields = {name: getattr(task, name) for name in ("id", "type", "goal", "payload", "context", "attempt", "peer")}
        # ASCII, so that it reads the same whatever encoding the program takes its stdin to be in.
        stdin = json.dumps(fields).encode() + b"\n"
        limit = task._node.queue.max_bytes
        # We read its output as UTF-8, which Python would not write to a pipe on Windows.
        env = {"PYTHONIOENCODING": "utf-8", **os.environ, "HERMES_SYNAPSE_TASK_ID": _native(task.id)}
        with self._arguments(task) as words:
            try:
                process = Process(words, env, stdin, limit)
            except OSError as error:
                if error.errno == errno.E2BIG:
                    raise PermanentError("the prompt is too long for a command line; use {prompt_file}") from None
                raise AttemptFailed(f"cannot run {words[0]}: {error.strerror}") from None
            task._when_cancelled(process.kill)
            status = process.wait()
        if process.overflowed:
            raise PermanentError(f"the command's output is larger than the limit of {limit:,} bytes")
        return status, _text(process.stdout), _text(process.stderr)

    @contextmanager
    def _arguments(self, task: Task) -> Iterator[list[str]]:
        values = {"prompt": _prompt(task)} if self._wanted else {}
        try:
            if "prompt_file" in self._wanted:
                descriptor, values["prompt_file"] = tempfile.mkstemp(prefix="hermes-synapse-", suffix=".txt")
                with os.fdopen(descriptor, "wb") as file:
                    file.write(values["prompt"].encode())
            if "prompt" in self._wanted:
                values["prompt"] = _native(values["prompt"])
            matches = ((word, _PLACEHOLDER.fullmatch(word)) for word in self._words)
            yield [(found[1] or "") + values[found[2]] if found else word for word, found in matches]
        finally:
            if "prompt_file" in values:
                with suppress(OSError):
                    Path(values["prompt_file"]).unlink()


def find_program(name: str) -> str | None:
    """The program that `name` means: one on the PATH, or a path. On Windows it may lack its `.exe`."""
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would drop the "./")
    spellings = [name]
    if sys.platform == "win32":
        # Before Python 3.12, `which` adds no suffix to a path. And npm puts a script for sh beside each `.cmd`.
        suffixes = tuple(filter(None, os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")))
        if not name.lower().endswith(suffixes):
            spellings = [name + suffix for suffix in suffixes] if os.path.dirname(name) else [name]  # noqa: PTH120
    return next(filter(None, map(shutil.which, spellings)), None)


def split_words(command: str) -> list[str]:
    """The words of a command line, with a shell's quoting and nothing else of a shell."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # A backslash parts a path there.
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"cannot split the command into words: {str(error).lower()}") from None


def _prompt(task: Task) -> str:
    """Begins with our marker even without a context, so the session that it starts is known to be automated."""
    context = task.context.replace(f"{MARKER}\n", "").replace(f"\n{END_MARKER}", "")  # A brief has its own wrapper.
    parts = [fence(context), defuse(task.goal)]
    if task.payload not in (None, {}):
        parts.append(f"Payload: {defuse(json.dumps(task.payload, ensure_ascii=False))}")
    # Neither a command line nor UTF-8 can carry a NUL or a lone surrogate.
    return "\n\n".join(filter(None, parts)).replace("\0", "\\u0000").encode(errors="backslashreplace").decode()


def _native(text: str) -> str:
    """`text` such that a program receives it as UTF-8, even under a locale that could not spell it."""
    return os.fsdecode(text.encode())


def _text(data: bytearray) -> str:
    encoding, mark = sniff_encoding(bytes(data[:4096]))
    return data[len(mark) :].decode(encoding if mark else "utf-8", errors="replace")
