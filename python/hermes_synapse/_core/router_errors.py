"""The router's errors. They live here because the compiled types raise them."""

from hermes_synapse.errors import SynapseError


class ClosedError(SynapseError):
    """The router is closed, or the mailbox is closed and empty."""


class WaitTimeoutError(SynapseError, TimeoutError):
    """No message or reply came in time."""


class RequestError(SynapseError):
    """A request cannot be answered: nobody subscribes, or every handler failed."""


class MailboxFullError(SynapseError):
    """A full mailbox refused the message. Every other subscriber has it, so publishing it again would repeat it."""

    delivered: int = 0
    """The deliveries that the call made."""

    published: int = 1
    """The payloads that the call took, the refused one included. `publish_many` stops there."""


class MailboxTimeoutError(MailboxFullError, WaitTimeoutError):
    """A mailbox that blocks its publishers stayed full for too long."""
