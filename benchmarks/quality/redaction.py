"""What the filter removes from text that should hold next to no secrets, such as source code, manuals and chats.

    python -m benchmarks.quality.redaction [--show] DATA_DIR...

Each finding is a possible false positive; `--show` prints them with their surroundings, to be judged by reading.
"""

import argparse
from collections import Counter
from pathlib import Path

from hermes_synapse.privacy import Redactor

SUFFIXES = {".py", ".pyi", ".c", ".h", ".js", ".ts", ".md", ".rst", ".txt", ".json", ".jsonl", ".toml", ".yaml", ".yml"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.redaction")
    parser.add_argument("folders", nargs="+", type=Path, metavar="DATA_DIR")
    parser.add_argument("--show", action="store_true", help="print each finding")
    options = parser.parse_args()

    redactor = Redactor(allow=["email"])  # Source code is full of its authors' real addresses.
    kinds: Counter[str] = Counter()
    lines = 0
    for path in sorted(path for folder in options.folders for path in folder.rglob("*")):
        if path.suffix not in SUFFIXES or not path.is_file():
            continue
        text = path.read_text(encoding="utf-8", errors="replace")
        lines += text.count("\n")
        for kind, start, end in redactor.scan(text):
            kinds[kind] += 1
            if options.show:
                before, after = text[max(0, start - 45) : start], text[end : end + 12]
                print(kind, repr(f"{before}⟦{text[start:end][:45]}⟧{after}"))
    print(
        f"{kinds.total():,} findings in {lines:,} lines:", ", ".join(f"{n} {kind}" for kind, n in kinds.most_common())
    )


if __name__ == "__main__":
    main()
