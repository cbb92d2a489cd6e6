"""Publish and subscribe inside one process. The delivery path is compiled; docs/reference/router.md is the manual."""

from hermes_synapse._core.router import Message, Subscription
from hermes_synapse._core.router_errors import (
    ClosedError,
    MailboxFullError,
    MailboxTimeoutError,
    RequestError,
    WaitTimeoutError,
)
from hermes_synapse.router.mailbox import Mailbox
from hermes_synapse.router.router import Router
from hermes_synapse.router.topics import topic_part

__all__ = [
    "ClosedError",
    "Mailbox",
    "MailboxFullError",
    "MailboxTimeoutError",
    "Message",
    "RequestError",
    "Router",
    "Subscription",
    "WaitTimeoutError",
    "topic_part",
]
