"""For whom a turn runs, and who will read its answer. Where that is in doubt, the turn is told less, or nothing."""

import os
from dataclasses import replace

from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.hosts.hermes.turns import Place, Turn
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Scope
from hermes_synapse.text.fence import is_ours
from hermes_synapse.transcripts.hermes.content import Kind, read_content
from hermes_synapse.transcripts.hermes.jobs import job_id, saved_jobs
from hermes_synapse.transcripts.hermes.sessions import LOCAL_SOURCES, is_group_called_direct
from hermes_synapse.transcripts.keys import DIRECT_KINDS, UNKNOWN, parse_key
from hermes_synapse.transcripts.values import as_name, as_object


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
        if turn.platform not in LOCAL_SOURCES:
            return self._in_chat(place, turn.sender) if place.platform == turn.platform else None
        if place.platform and place.platform not in LOCAL_SOURCES:  # A chat's agent ran `hermes`, and reads its output.
            caller = self._in_chat(place, "")
            return caller and replace(caller, teaches=False)
        return None if place.source in ("tool", "kanban") else Caller(LOCAL_PEER, self._agent)

    def _in_chat(self, place: Place, sender: str) -> Caller | None:
        key, chat = parse_key(place.key), f"{place.platform}:{place.chat}"
        if key.automated or not place.chat:
            return None
        # A session that people share keeps its first speaker as the sender.
        certain = bool(place.user) and sender in ("", place.user)
        # `parse_key` takes a key with no kind that it knows for an old one of a direct chat. A live key names its kind.
        is_direct = key.kind in DIRECT_KINDS.intersection(place.key.lower().split(":"))
        alone = certain and is_direct and not is_group_called_direct(chat)
        return Caller(f"{place.platform}:{place.user or UNKNOWN}", self._agent, None if alone else chat, certain)

    def _of_job(self, turn: Turn) -> Caller | None:
        job = saved_jobs(self._resident.config.home).get(job_id(turn.session))
        if job is None:
            return None
        origin = as_object(job.get("origin"))
        platform, peer, made_in = as_name(origin.get("platform")).lower(), LOCAL_PEER, ""
        if platform and platform not in LOCAL_SOURCES:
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

    def _is_direct_chat(self, chat: str, caller: Caller) -> bool:
        """On some platforms it has the person's id. On others only its history tells."""
        peers = self._resident.peers(caller)
        if chat in peers:
            return True
        said = stored_messages(self._resident.memory).latest(Scope(None, self._agent, chat, automated=False), 1)
        return any(each.certain and not each.group and each.peer in peers for each in said)
