"""The settings that the providers over HTTP share."""

import os
import re
from collections.abc import Mapping

from hermes_synapse.config import SETTINGS_FILE
from hermes_synapse.errors import InputError

REQUEST_SECONDS = 20.0


def address(settings: Mapping[str, str], name: str, hosted: str) -> str:
    """There is no default, so that conversations go only where the user wrote that they should."""
    url = settings.get("url", "")
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise InputError(
            f"set {_places(name, 'url')} to an http(s) address without a password or query; "
            f"the hosted service is {hosted}"
        )
    return url.rstrip("/")


def api_key(settings: Mapping[str, str], name: str, *, required: bool = True) -> str:
    variable = f"{name.upper()}_API_KEY"
    key = settings.get("api_key") or os.environ.get(variable, "").strip()
    if required and not key:
        raise InputError(f"set {_places(name, 'api_key')} or {variable}")
    if not re.fullmatch("[!-~]*", key):  # The HTTP client would quote it in its error, which an SDK then logs.
        raise InputError(f"the API key of {name} holds a space or a character that is not ASCII")
    return key


def _places(name: str, key: str) -> str:
    return f"memory.{name}_{key} (in {SETTINGS_FILE}, memory.provider_settings.{key})"
