"""Says why a provider failed, without quoting it: an SDK's message may hold a key, an address or a request."""

from collections.abc import Iterator

from hermes_synapse.errors import SynapseError

_DEEPEST_CAUSE = 8
_BAD_CONTENT = (400, 413, 422)


class ProviderError(SynapseError):
    """A provider did not do what was asked."""


def describe(error: BaseException) -> str:
    if isinstance(error, SynapseError):
        return str(error)
    if status := _status(error):
        return f"it answered HTTP {status}" + ("; check the API key" if status in (401, 403) else "")
    if any(getattr(cause, "winerror", None) == 10013 for cause in _causes(error)):
        return "Windows blocked the connection (error 10013); check the VPN or firewall"
    return f"the call failed with {type(error).__name__}"


def is_refusal(error: BaseException) -> bool:
    """Whether the service is up, and would not take this content."""
    return _status(error) in _BAD_CONTENT


def _status(error: BaseException) -> int | None:
    for cause in _causes(error):
        for holder in (cause, getattr(cause, "response", None)):
            status = getattr(holder, "status_code", None) or getattr(holder, "status", None)
            if isinstance(status, int) and status >= 300:
                return status
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_DEEPEST_CAUSE):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__
