"""`USER.md` and `MEMORY.md` of a workspace, without the form that OpenClaw writes for its model to fill in."""

import re
from collections.abc import Callable
from pathlib import Path

from hermes_synapse.transcripts.curated import read_curated
from hermes_synapse.transcripts.model import Curated

_NOT_ABOUT_THE_USER = re.compile(
    r"""\A\#\ USER\.md\b(?:(?:(?!\n\#\#\ ).)*?^-\ Save\ this\ file)?[^\n]*  # the title, and how to fill the form in
      | ^Replace\ the\ example\ below[^\n]*
      | ^<!--\ observed:\ (?:YYYY|[^\n]{0,40}?superseded)[^\n]{0,40}?-->\s*^-[^\n]*(?:\n[ \t]+\S[^\n]*)*
      | ^<!--\ observed:[^\n]{0,60}?-->
      | ^\#\#\ (?:Directives|Related)[ \t]*$
      | ^-\ \[Agent\ workspace\]\(/[^\n]*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def read_workspace(folder: Path, note: Callable[[str], None]) -> Curated:
    """A directive that is marked as superseded is left out too."""
    curated = read_curated(folder, note)
    entries = (_NOT_ABOUT_THE_USER.sub("", entry).strip() for entry in curated.user)
    return Curated(tuple(filter(None, entries)), curated.memory)
