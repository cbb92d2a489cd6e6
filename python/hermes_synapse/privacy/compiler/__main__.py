"""The build's step that writes the built-in tables: python -m hermes_synapse.privacy.compiler OUTPUT"""

import gc
import sys
from pathlib import Path

from hermes_synapse.privacy.compiler.rulebook import compile_rulebook

if __name__ == "__main__":
    gc.disable()  # Nearly all that is made lives to the end.
    Path(sys.argv[1]).write_bytes(compile_rulebook())
