"""`hermes-synapse redact`: the secret filter, from files or a pipe to stdout."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from hermes_synapse.cli.wildcards import matching_files
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError, StorageError

_BLOCK_SIZE = 1 << 18


def _parse_patterns(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    patterns: dict[str, str] = {}
    for value in values:
        kind, equals, pattern = value.partition("=")
        if not equals or kind in patterns:
            raise click.BadParameter("write KIND=REGEX, such as ticket='T-[0-9]{6}', and each KIND once")
        patterns[kind] = pattern
    return patterns


def _find_files(context: click.Context, argument: click.Parameter, names: tuple[str, ...]) -> tuple[object, ...]:
    file = click.Path(exists=True, dir_okay=False, allow_dash=True)
    return tuple(file.convert(name, argument, context) for name in matching_files(names))


@click.command("redact")
@click.argument("files", nargs=-1, metavar="[FILE]...", callback=_find_files)
@click.option(
    "--allow", multiple=True, metavar="KIND", help="Leave this kind, or all `personal` data. May be repeated."
)
@click.option(
    "--pattern",
    "patterns",
    multiple=True,
    metavar="KIND=REGEX",
    callback=_parse_patterns,
    help="Remove this too. May be repeated.",
)
@click.option("--kinds", "list_kinds", is_flag=True, help="List the kinds that would be removed, and stop.")
def command(files: tuple[str, ...], allow: tuple[str, ...], patterns: dict[str, str], list_kinds: bool) -> None:
    """Print files, or stdin, with each secret as [REDACTED:kind].

    Input of any size is streamed, and keeps its encoding and line ends. The options add to the `privacy` settings.
    FILE may hold the wildcards * and ?, on Windows too.
    """
    from hermes_synapse.privacy import Redactor
    from hermes_synapse.privacy.encoded import redact_encoded
    from hermes_synapse.privacy.settings import PrivacySettings

    settings = Config.load().section("privacy", PrivacySettings)
    redactor = Redactor(patterns=settings.patterns | patterns, allow=settings.allow + allow)
    if list_kinds:
        click.echo("\n".join(redactor.kinds))
        return
    for name in files or ("-",):
        for block in redact_encoded(redactor, _read(name)):
            _write(block)


def _read(name: str) -> Iterator[bytes]:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            assert isinstance(file, io.BufferedIOBase)
            while block := file.read1(_BLOCK_SIZE):  # what has come so far, so that `tail -f` is not held up
                yield block
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


def _write(block: bytes) -> None:
    try:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly, as a filter should when `head` has seen enough
    except OSError as error:
        raise StorageError(f"cannot write the output: {error.strerror}") from None
