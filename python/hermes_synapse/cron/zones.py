"""The user's time zone. None stands for the machine's, with each date's own daylight saving."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hermes_synapse._base.files import read_text
from hermes_synapse.config import Config
from hermes_synapse.cron.environment import variable
from hermes_synapse.errors import InputError


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone; write one such as Europe/Lisbon") from None


def host_zone(config: Config) -> ZoneInfo | None:
    """The zone that Hermes Agent keeps its schedule in. Like the host, this takes the machine's over a faulty one."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        name = variable("HERMES_TIMEZONE", config.home)
        if not name:
            # Not loaded, which would refuse a name that occurs twice. The host takes the last.
            root = YAML(typ="base", pure=True).compose(read_text(config.home / "config.yaml"))
            for key, node in root.value if root is not None and root.id == "mapping" else ():
                if key.value == "timezone" and node.id == "scalar":
                    name = node.value.strip()
        return zone_named(name)
    except (InputError, YAMLError, RecursionError):
        return None
