"""Reads the examples of a page of the manual, and runs them as a reader would: python manual.py PAGE

Python blocks share one namespace, and shell blocks their exported variables. A comment on the line before a block
changes what is done with it: `<!-- not run: REASON -->`, or `<!-- file: NAME -->` to save it under that name.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"^(?:<!-- (not run|file): ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_SAVE_VARIABLES = "import json, os; json.dump(dict(os.environ), open('.variables', 'w'))"


class Block(NamedTuple):
    language: str
    text: str
    line: int
    file: str | None


def blocks(page):
    text = page.read_text("utf-8")
    return [
        Block(found[3], found[4], text.count("\n", 0, found.start(4)) + 1, found[2])
        for found in _BLOCK.finditer(text)
        if found[1] != "not run"
    ]


def run_shell(block, page):
    script = f"{block.text}\n{shlex.join([sys.executable, '-c', _SAVE_VARIABLES])}"
    if subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script]).returncode:
        sys.exit(f"{page}:{block.line}: this failed:\n{block.text}")
    os.environ.update(json.loads(Path(".variables").read_text()))


def main(page):
    namespace = {"__name__": "__main__"}
    sys.path[0] = ""
    for block in blocks(page):
        if block.file:
            file = Path(block.file).expanduser()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.text, "utf-8")
        elif block.language == "python":
            exec(compile("\n" * (block.line - 1) + block.text, page, "exec"), namespace)
        elif block.language == "sh":
            run_shell(block, page)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
