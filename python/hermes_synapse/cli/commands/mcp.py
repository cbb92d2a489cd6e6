"""`hermes-synapse mcp`"""

from contextlib import closing
from pathlib import Path

import click

from hermes_synapse.cli.options import source_option
from hermes_synapse.cli.task_options import queue_options
from hermes_synapse.config import LOCAL_PEER, parse_peer


@click.command("mcp", short_help="Serve memory, the filter and tasks to an MCP client.")
@source_option
@click.option("--peer", default=LOCAL_PEER, metavar="PEER", help="The person whom it serves. Default: the owner.")
@click.option("--chat", metavar="CHAT", help="Answers are read in this chat, such as telegram:-100200. Use no other.")
@click.option("--read-only", is_flag=True, help="Offer no tool that changes memory or tasks.")
@click.option(
    "--guard",
    is_flag=True,
    help="The client is the host of --from. Refuse while a group or another person is talking to it.",
)
@queue_options
def command(
    source: Path | None,
    peer: str,
    chat: str | None,
    read_only: bool,
    guard: bool,
    queue: str | None,
    store: Path | None,
) -> None:
    """Serve the Model Context Protocol on stdin and stdout, until stdin closes.

    The protocol does not say who is speaking, so every call counts as that of --peer.
    """
    from hermes_synapse.app.histories import config_for, default_source, with_store
    from hermes_synapse.app.queues import has_shared_queue, queue_url
    from hermes_synapse.app.resident import Caller, Resident
    from hermes_synapse.hosts.mcp.guard import Guard
    from hermes_synapse.hosts.mcp.server import serve
    from hermes_synapse.hosts.mcp.toolbox import Toolbox
    from hermes_synapse.transcripts import open_source
    from hermes_synapse.transcripts.model import MAIN_AGENT

    if guard and source is None:
        raise click.UsageError("--guard needs --from, the history of the host that calls the tools")
    files = None if source is None else open_source(source)
    config = with_store(config_for(files), store)
    files = files or default_source(config)
    # Anybody in a chat may be the one asking, and a turn without a certain author teaches nothing.
    teaches = not read_only and chat is None
    caller = Caller(
        parse_peer(peer), files.agent if files else MAIN_AGENT, None if chat is None else parse_peer(chat), teaches
    )
    if guard and not caller.is_owner_alone(config):
        raise click.UsageError(
            "--guard keeps a server for the owner alone, so it cannot serve --chat or another --peer"
        )
    url = queue_url(queue, store, config) if queue or has_shared_queue(config) else None
    watch = Guard(source, config.owner) if guard and source else None
    with closing(Toolbox(Resident(config, source), caller, queue=url, guard=watch)) as toolbox:
        serve(toolbox)
