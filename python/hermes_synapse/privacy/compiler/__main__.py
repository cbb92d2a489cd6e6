"""The build's step that writes the built-in tables: python -m hermes_synapse.privacy.compiler OUTPUT"""

import sys
from pathlib import Path

from hermes_synapse.privacy.compiler.rulebook import compile_rulebook

if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(compile_rulebook())
