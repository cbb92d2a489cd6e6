"""The main job from end to end, on an invented conversation in a temporary Hermes home."""

import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from hermes_synapse.app.briefs import Briefer
from hermes_synapse.app.demo.home import Scene, load_scenes, write_home
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Dispatcher, Task
from hermes_synapse.privacy import door
from hermes_synapse.router import Router

AGENTS = 100
TASKS = 5_000
BRIEF_TOKENS = 260

_BROADCASTS = 5_000
_FILTERED_BYTES = 4_000_000


@dataclass(frozen=True)
class DemoReport:
    messages: int
    goal: str
    brief: str
    """What the agent with `goal` received."""
    done: int
    busy_agents: int
    informed: int
    """Tasks whose brief held the fact that they needed."""
    leaks: int
    """Tasks whose brief held a planted secret."""
    tasks_per_second: float
    deliveries_per_second: float
    filtered_bytes_per_second: float


def run_demo() -> DemoReport:
    planted = {"token": f"ghp_{secrets.token_hex(18)}", "password": f"Kq{secrets.token_hex(5)}!7"}
    scenes = load_scenes(planted)
    with tempfile.TemporaryDirectory(prefix="hermes-synapse-demo-") as folder:
        config = Config(Path(folder))  # none of the user's own settings
        write_home(config.home, scenes)
        start = time.perf_counter()
        briefer = Briefer(config.home, tokens=BRIEF_TOKENS, config=config)
        answers = _dispatch(scenes, briefer, config)
        seconds = time.perf_counter() - start
    return DemoReport(
        messages=sum(len(scene.turns) for scene in scenes),
        goal=answers[0].goal,
        brief=answers[0].brief,
        done=len(answers),
        busy_agents=len({answer.agent for answer in answers}),
        informed=sum(answer.needs in answer.brief for answer in answers),
        leaks=sum(any(secret in answer.brief for secret in planted.values()) for answer in answers),
        tasks_per_second=len(answers) / seconds,
        deliveries_per_second=_broadcast_rate(),
        filtered_bytes_per_second=_filter_rate(scenes, config),
    )


@dataclass(frozen=True)
class _Answer:
    agent: str
    goal: str
    needs: str
    brief: str


def _work(task: Task) -> list[str]:
    """Where a real agent would call its model, this one hands back what it was told."""
    return [task.goal, task.payload, task.context]


def _dispatch(scenes: list[Scene], briefer: Briefer, config: Config) -> list[_Answer]:
    share = TASKS // len(scenes)
    with Dispatcher(None, briefer=lambda task: briefer.brief(task.goal).text, config=config) as dispatcher:
        for number in range(AGENTS):
            dispatcher.worker(scenes[number % len(scenes)].type, _work, agent=f"agent-{number + 1}")
        handles = []
        for scene in scenes:
            # Each goal differs, so that every task needs a brief of its own.
            goals = [f"{scene.goal} (#{number + 1})" for number in range(share)]
            handles += dispatcher.submit_many(scene.type, [scene.needs] * share, goal=goals)
        results = [handle.result() for handle in handles]
        return [_Answer(dispatcher.info(h.id).agent or "", *result) for h, result in zip(handles, results, strict=True)]


def _broadcast_rate() -> float:
    router = Router()
    for number in range(AGENTS):
        router.subscribe("news:*", lambda _message: None, agent=f"agent-{number + 1}")
    start = time.perf_counter()
    deliveries = sum(router.publish("news:release", number) for number in range(_BROADCASTS))
    return deliveries / (time.perf_counter() - start)


def _filter_rate(scenes: list[Scene], config: Config) -> float:
    conversation = "\n".join(turn for scene in scenes for turn in scene.turns)
    size = len(conversation.encode())
    texts = [conversation] * (_FILTERED_BYTES // size)
    start = time.perf_counter()
    door(config).redact_many(texts)
    return size * len(texts) / (time.perf_counter() - start)
