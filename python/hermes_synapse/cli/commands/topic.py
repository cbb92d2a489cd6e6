import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import print_json
from hermes_synapse.config import Config

if TYPE_CHECKING:
    from hermes_synapse.context.topics import TopicDecision

_LEVELS = ("DEBUG", "INFO", "WARNING", "WARN", "ERROR", "CRITICAL")


@click.command("topic")
@click.option("--process", "text", metavar="TEXT", help="Take in the next turn, and say what to do.")
@click.option("--status", is_flag=True, help="Show the open topic and the kept turns.")
@click.option("--expand", is_flag=True, help="Undo the compression of the kept turns.")
@click.option("--reset", is_flag=True, help="Forget the conversation.")
@click.option("--test", is_flag=True, help="Try the settings on a sample conversation. Nothing is stored.")
@click.option("--config", "file", type=click.Path(dir_okay=False, path_type=Path), help="A classic config.json.")
@json_option
def command(
    text: str | None, status: bool, expand: bool, reset: bool, test: bool, file: Path | None, as_json: bool
) -> None:
    """Follow a conversation's topic from one call to the next."""
    from hermes_synapse.app.topics import home_tracker, try_sample

    if sum([text is not None, status, expand, reset, test]) != 1:
        raise click.UsageError("give one of --process TEXT, --status, --expand, --reset and --test")
    _set_log_level()
    result: object
    if test:
        sample = try_sample(Config.load(), file)
        result = [{"text": turn, **asdict(decision)} for turn, decision in sample]
        shown = "\n".join(f"{decision.action:15} {decision.similarity:.2f}  {turn}" for turn, decision in sample)
    else:
        tracker = home_tracker(Config.load(), file)
        if text is not None:
            decision = tracker.process(text)
            result, shown = asdict(decision), _describe(decision)
        elif expand:
            count = tracker.expand()
            result, shown = {"expanded": count}, f"Turns expanded: {count}"
        else:
            if reset:
                tracker.reset()
            result = tracker.status()
            shown = _describe_status(result)
    if as_json:
        print_json(result)
    else:
        click.echo(shown)


def _set_log_level() -> None:
    if level := os.environ.get("CONTEXT_SWITCH_LOG_LEVEL", "").strip().upper():
        if level not in _LEVELS:
            raise click.UsageError(f"CONTEXT_SWITCH_LOG_LEVEL must be one of {', '.join(_LEVELS)}")
        logging.getLogger("hermes_synapse").setLevel(level)


def _describe(decision: "TopicDecision") -> str:
    return (
        f"Action: {decision.action} (similarity {decision.similarity:.2f})\n"
        f"Topic: {decision.topic}\n"
        f"Notes: {', '.join(decision.notes) or 'none'}\n"
        f"Tokens: {decision.total_tokens:,} ({decision.tokens_saved:,} saved)"
    )


def _describe_status(status: dict[str, Any]) -> str:
    turns = [
        f"  {' '.join(turn['content_snippet'].split())}{' (compressed)' if turn['is_compressed'] else ''}"
        for turn in status["topic_history"]
    ]
    head = (
        f"Topic: {status['current_topic'] or 'none'}\n"
        f"Notes: {', '.join(status['memory_context']) or 'none'}\n"
        f"Switches: {status['switch_count']}\n"
        f"Tokens: {status['total_tokens']:,}\n"
        f"Turns kept: {len(turns)}"
    )
    return "\n".join([head, *turns])
