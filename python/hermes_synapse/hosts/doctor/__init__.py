"""What is installed and configured, what is wrong with it, and how to mend that. It changes and creates nothing."""

from collections.abc import Iterator
from pathlib import Path

from hermes_synapse.config import Config, hermes_home
from hermes_synapse.errors import SynapseError
from hermes_synapse.hosts.doctor import package
from hermes_synapse.hosts.doctor.finding import Finding, attempt

__all__ = ["Finding", "examine"]


def examine(store: Path | None = None) -> list[Finding]:
    findings = list(package.check())
    if any(each.status == "problem" for each in findings):
        return findings  # The other checks would not even import.
    from hermes_synapse.privacy import redact

    # The built-in filter, since the settings may be what is broken. An error can quote a value from them.
    return findings + [each._replace(detail=redact(each.detail)) for each in _setup(store)]


def _setup(store: Path | None) -> Iterator[Finding]:
    from hermes_synapse.hosts.doctor import hosts, provider, settings, stores

    try:
        config = Config.load(store=store)
    except SynapseError as error:
        yield Finding("settings", "problem", str(error), "correct it; stores and jobs are checked after that")
        config = Config(hermes_home())
    else:
        yield from settings.check(config)
        yield from stores.check(config)
        yield from attempt("provider", provider.check(config), provider.FIX)
        yield from attempt("cron", hosts.check_jobs(config), "correct that file")
    yield from attempt("hermes", hosts.check_hermes(config), "correct that file")
    yield from attempt("openclaw", hosts.check_openclaw(config), "correct that file")
