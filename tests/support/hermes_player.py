"""Runs in the Python of Hermes Agent: plays the steps on stdin through its gateway, scheduler and agent class.

No chat platform is connected, and nothing is delivered.
"""

import asyncio
import json
import os
import sys
import threading
import time
from pathlib import Path


class Player:
    def __init__(self):
        from hermes_cli.plugins import discover_plugins

        discover_plugins()
        self._loop, self._gateway, self._agents, self._announced = asyncio.new_event_loop(), None, {}, None

    def chat(self, user, chat, text):
        """A Telegram message. A chat with a negative id is a group."""
        from gateway.config import GatewayConfig, Platform
        from gateway.platforms.base import MessageEvent
        from gateway.run import GatewayRunner
        from gateway.session import SessionSource

        self._gateway = self._gateway or GatewayRunner(GatewayConfig())
        kind = "group" if chat.startswith("-") else "dm"
        source = SessionSource(platform=Platform.TELEGRAM, chat_id=chat, chat_type=kind, user_id=user)
        return str(self._loop.run_until_complete(self._gateway._handle_message(MessageEvent(text=text, source=source))))

    def terminal(self, session, text):
        agent, history = self._agents.get(session) or (self._new_agent(session), [])
        result = agent.run_conversation(text, conversation_history=history)
        self._agents[session] = agent, result["messages"]
        return result["final_response"]

    def compact(self, session):
        agent, history = self._agents[session]
        self._agents[session] = agent, agent._compress_context(history, "", force=True)[0]

    def cron(self, prompt, deliver, user=None, chat=None):
        from cron.jobs import create_job
        from cron.scheduler import run_job

        origin = user and {"platform": "telegram", "chat_id": chat, "user_id": user}
        return run_job(create_job(prompt=prompt, schedule="0 8 * * *", deliver=deliver, origin=origin))[0]

    def listen(self):
        from hermes_synapse.hosts.hermes import router

        self._announced = router().mailbox("subagent:*")

    def announcements(self, count):
        messages = [self._announced.get(timeout=120) for _ in range(count)]
        return [(message.topic, message.payload) for message in messages]

    def _new_agent(self, session):
        from hermes_cli.config import load_config
        from hermes_state import SessionDB
        from run_agent import AIAgent

        model = load_config()["model"]
        access = {name: model[name] for name in ("provider", "base_url", "api_key")}
        return AIAgent(
            **access, model="mock", platform="cli", session_id=session, session_db=SessionDB(), quiet_mode=True
        )


def pause():
    """As long as a person takes to type: until the plugin's work in the background is done."""
    while any(thread.name.startswith("synapse-") for thread in threading.enumerate()):
        time.sleep(0.02)


if __name__ == "__main__":
    player, answers = Player(), []
    for method, *arguments in json.load(sys.stdin):
        answers.append(getattr(player, method)(*arguments))
        pause()
    Path(sys.argv[1]).write_text(json.dumps(answers), encoding="utf-8")
    os._exit(0)  # as the host does, past the threads that it leaves
