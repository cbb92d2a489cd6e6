"""For whom a turn runs, and who will read its answer. Where that is in doubt, the turn is told less, or nothing."""

import os
from dataclasses import replace
from typing import Any

from hermes_synapse._base.files import parse_json, read_text
from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.hosts.hermes.turns import Place, Turn
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Scope
from hermes_synapse.text.fence import is_ours
from hermes_synapse.transcripts.hermes.content import Kind, read_content
from hermes_synapse.transcripts.keys import DIRECT_KINDS, UNKNOWN, parse_key
from hermes_synapse.transcripts.values import as_list, as_name, as_object

TERMINALS = frozenset({"cli", "tui", "desktop", "local", "acp"})


class Callers:
    def __init__(self, resident: Resident, agent: str) -> None:
        self._resident, self._agent = resident, agent

    def of(self, turn: Turn) -> Caller | None:
        if turn.platform == "cron":
            return self._of_job(turn)
        if turn.platform == "subagent":
            parent = self.of(turn.parent) if turn.parent else None
            return parent and replace(parent, teaches=False)
        # One of our own tasks was briefed for whoever it is for, and that may not be the owner.
        if is_ours(turn.message) or os.environ.get("HERMES_SYNAPSE_TASK_ID"):
            return None
        caller = self._of_person(turn)
        is_notice = read_content("user", turn.message)[1] is not Kind.SAID
        return replace(caller, teaches=False) if caller and is_notice else caller

    def _of_person(self, turn: Turn) -> Caller | None:
        place = turn.place
        if turn.platform not in TERMINALS:
            return self._in_chat(place, turn.sender) if place.platform == turn.platform else None
        if place.platform and place.platform not in TERMINALS:  # A chat's agent ran `hermes`, and reads its output.
            caller = self._in_chat(place, "")
            return caller and replace(caller, teaches=False)
        return None if place.source in ("tool", "kanban") else Caller(LOCAL_PEER, self._agent)

    def _in_chat(self, place: Place, sender: str) -> Caller | None:
        key, chat = parse_key(place.key), f"{place.platform}:{place.chat}"
        if key.automated or not place.chat:
            return None
        # A session that people share keeps its first speaker as the sender.
        certain = bool(place.user) and sender in ("", place.user)
        alone = certain and key.kind in DIRECT_KINDS and not _may_be_shared(chat)
        return Caller(f"{place.platform}:{place.user or UNKNOWN}", self._agent, None if alone else chat, certain)

    def _of_job(self, turn: Turn) -> Caller | None:
        job = self._job(turn.session)
        if job is None:
            return None
        origin = as_object(job.get("origin"))
        platform, peer, made_in = as_name(origin.get("platform")).lower(), LOCAL_PEER, ""
        if platform and platform not in TERMINALS:
            peer = f"{platform}:{as_name(origin.get('user_id')) or UNKNOWN}"
            made_in = f"{platform}:{as_name(origin.get('chat_id'))}"
        caller = Caller(peer, self._agent, teaches=False)

        deliver = job.get("deliver") or ""
        names = deliver if isinstance(deliver, list) else str(deliver).split(",")
        targets = {str(name).strip().lower() for name in names} - {"", "local"}
        if len(targets) > 1 or "all" in targets or (targets and not turn.place.delivery):
            return None
        chat = turn.place.delivery if targets else made_in
        if not chat or self._is_direct_chat(chat, caller):
            return caller
        # Sending a job's answer to a chat does not give its maker what was said there.
        return replace(caller, chat=chat) if chat == made_in or peer in self._resident.config.owner else None

    def _job(self, session: str) -> dict[str, Any] | None:
        file = self._resident.config.home / "cron" / "jobs.json"
        saved = parse_json(read_text(file), file) if file.is_file() else []
        jobs = map(as_object, as_list(saved.get("jobs") if isinstance(saved, dict) else saved))
        wanted = session.removeprefix("cron_").rsplit("_", 2)[0]  # cron_<job>_<date>_<time>
        return next((job for job in jobs if as_name(job.get("id")) == wanted), None)

    def _is_direct_chat(self, chat: str, caller: Caller) -> bool:
        """On some platforms it has the person's id. On others only its history tells."""
        peers = self._resident.peers(caller)
        if chat in peers:
            return True
        said = stored_messages(self._resident.memory).latest(Scope(None, self._agent, chat, automated=False), 1)
        return not _may_be_shared(chat) and any(each.certain and not each.group and each.peer in peers for each in said)


def _may_be_shared(chat: str) -> bool:
    """The host calls Slack's conversations of several people direct too. Only those of two have an id with a D."""
    return chat.startswith("slack:") and not chat.startswith("slack:D")
