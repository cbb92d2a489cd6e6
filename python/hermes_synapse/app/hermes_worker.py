"""`--agent TYPE=@hermes`: a turn of Hermes Agent for each task."""

import re
import tempfile
from pathlib import Path

from hermes_synapse.cron.jobs.program import find_hermes
from hermes_synapse.dispatch import Command, Task
from hermes_synapse.dispatch.command import RETRY_LATER, split_words
from hermes_synapse.dispatch.errors import PermanentError
from hermes_synapse.dispatch.journal import AttemptFailed
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.values import as_object

WORD = "@hermes"

_STATUS = re.compile(r"\b(?:HTTP|Error code:) ([45][0-9]{2})\b")
_BUSY = frozenset({"429", "529"})
_HOPELESS = frozenset({"401", "402", "403", "404"})


class HermesWorker(Command):
    """Runs `hermes OPTIONS -z PROMPT`. The prompt's marker tells readers of the history that the session is automated.

    The host exits with 0 after a failed turn too, and prints the error like an answer. Its usage report tells which.
    """

    def __init__(self, options: str = "") -> None:
        program = find_hermes()
        if program is None:
            raise InputError(f"{WORD} needs Hermes Agent, but the command `hermes` was not found")
        super().__init__([program, *split_words(options), "-z", "{prompt}"])

    def _run(self, task: Task) -> tuple[int, str, str]:
        with tempfile.TemporaryDirectory(prefix="hermes-synapse-", ignore_cleanup_errors=True) as folder:
            file = Path(folder, "usage.json")
            try:
                status, stdout, stderr = Command([*self._words, "--usage-file", file])._run(task)
            except PermanentError as error:  # Hermes takes no prompt from a file.
                raise PermanentError(str(error).replace("use {prompt_file}", "shorten the task or its brief")) from None
            usage = as_object(file.read_text(encoding="utf-8", errors="replace")) if file.is_file() else {}
        if status == 0 and usage.get("completed") and not usage.get("failed"):
            return status, stdout, stderr
        reason = stdout.strip() or stderr.strip() or f"exit status {status}"  # The dispatcher redacts it, then cuts it.
        # Only a failed turn's text is the host's own. That of an unfinished one may speak of any status.
        code = found[1] if usage.get("failed") and (found := _STATUS.search(reason)) else None
        if code in _BUSY:
            return RETRY_LATER, "", ""
        raise (PermanentError if code in _HOPELESS else AttemptFailed)(f"Hermes did not finish its turn: {reason}")
