import textwrap

import click


@click.command("demo")
def command() -> None:
    """Dispatch briefed tasks to 100 agents, on an invented conversation."""
    from hermes_synapse.app.demo import AGENTS, TASKS, run_demo

    click.echo(f"Sending {TASKS:,} tasks to {AGENTS} agents, each task with its own brief from a sample conversation.")
    report = run_demo()
    click.echo(f"""
The {report.messages} messages, in four languages, include a pasted token and a password.
The agent that got "{report.goal}" was told:

{textwrap.indent(report.brief, "    ")}

Results
  Tasks done                       {report.done:>12,}   by {report.busy_agents} agents
  Briefs with the fact they need   {report.informed:>12,}
  Briefs with a secret             {report.leaks:>12,}

Measured just now, with agents that answer at once
  Brief, dispatch and collect      {report.tasks_per_second:>12,.0f}   tasks/s
  Broadcast to {AGENTS} agents          {report.deliveries_per_second:>12,.0f}   deliveries/s
  Secret filter                    {report.filtered_bytes_per_second / 1e6:>12,.0f}   MB/s

Now try it on your own Hermes home, which is only read (for OpenClaw, add --from ~/.openclaw):
  hermes-synapse brief "what are we working on?"
  hermes-synapse dispatch tasks.jsonl --agent "review=python worker.py"

A line of tasks.jsonl is {{"type": "review", "goal": "...", "payload": ...}}. The worker gets the task and its brief as
JSON on stdin, and prints its result.""")
    if report.leaks or report.informed < TASKS:
        raise click.ClickException("some briefs were wrong; please report this as a bug")
