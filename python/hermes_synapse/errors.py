"""The kinds of error that every part shares. A part's own errors derive from these."""


class SynapseError(Exception):
    """Base of every error that this package raises on purpose. The message is fit to show to a user."""


class InputError(SynapseError, ValueError):
    """An argument, a setting or a file's content is wrong. Nothing was changed."""


class LimitError(InputError):
    """The input is past a documented limit, which the message names."""


class StorageError(SynapseError):
    """A store is damaged, full, unreachable or of a newer format. The failed operation changed nothing."""


class MissingExtraError(SynapseError, ImportError):
    """The feature needs an optional dependency. The message gives the command that installs it."""
