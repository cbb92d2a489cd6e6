"""The difference between two JSON values, itself as JSON. docs/reference/topics.md describes the four forms."""

import json
from typing import Any

Delta = dict[str, Any]

# A shorter text costs less to write again than to refer to.
_SHORTEST_KEPT_TEXT = 32


def canonical(value: Any) -> str:
    """Equal for equal JSON. Python's `==` will not do, since it takes 1, 1.0 and True for the same."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def difference(old: Any, new: Any) -> Delta:
    """What turns `old` into `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {
            key: difference(old.get(key), value)
            for key, value in new.items()
            if key not in old or canonical(old[key]) != canonical(value)
        }
        return {"keys": changed, "drop": [key for key in old if key not in new]}
    if isinstance(old, list) and isinstance(new, list):
        return {"items": _runs(old, new)}
    if isinstance(old, str) and isinstance(new, str) and len(old) >= _SHORTEST_KEPT_TEXT and new.startswith(old):
        return {"append": new[len(old) :]}
    return {"set": new}


def _runs(old: list[Any], new: list[Any]) -> list[Any]:
    """`new` as runs of old items, `[start, stop]`, and deltas. Items may have been added, dropped or moved."""
    old_keys, new_keys = [canonical(item) for item in old], [canonical(item) for item in new]
    first_at = {key: index for index, key in reversed(list(enumerate(old_keys)))}
    surviving = set(new_keys)
    runs: list[Any] = []
    following = 0
    for item, key in zip(new, new_keys, strict=True):
        expected = old_keys[following] if following < len(old) else None
        start = following if key == expected else first_at.get(key)
        if start is not None:
            if runs and isinstance(runs[-1], list) and runs[-1][1] == start:
                runs[-1][1] += 1
            else:
                runs.append([start, start + 1])
            following = start + 1
        elif expected is not None and expected not in surviving:  # most likely that item, edited
            runs.append({"at": following, **difference(old[following], item)})
            following += 1
        else:
            runs.append({"set": item})
    return runs


def apply(old: Any, delta: Delta) -> Any:
    """The value that `delta` makes of `old`, which is left as it was."""
    if "set" in delta:
        return delta["set"]
    if "append" in delta:
        return old + delta["append"]
    if "keys" in delta:
        dropped = set(delta["drop"])
        kept = {key: value for key, value in old.items() if key not in dropped}
        return kept | {key: apply(old.get(key), change) for key, change in delta["keys"].items()}
    items: list[Any] = []
    for run in delta["items"]:
        items += (
            old[run[0] : run[1]] if isinstance(run, list) else [apply(old[run["at"]] if "at" in run else None, run)]
        )
    return items
