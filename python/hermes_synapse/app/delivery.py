"""Messages to the targets of the configuration."""

from hermes_synapse.config import Config
from hermes_synapse.cron.delivery import open_target
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door


def send_message(target: str, message: str, *, config: Config | None = None) -> None:
    """Deliver `message`, redacted, to a configured target, `stdout`, `file:PATH`, `telegram` or `telegram:CHAT`.

    Raises InputError if the target is unknown or incomplete, and DeliveryError if the message did not arrive.
    """
    if not (isinstance(target, str) and isinstance(message, str)):
        raise InputError("a target and a message must be text")
    if not message.strip():
        raise InputError("the message is empty")
    config = config or Config.load()
    open_target(target, config).send(door(config).redact(message))
