from typing import Any, final

@final
class Line:
    """A turn as a brief shows it: its `text`, under the heading `day`."""

    def __init__(self, quote: Any, text: str, day: str) -> None: ...
    @property
    def quote(self) -> Any: ...
    @property
    def tokens(self) -> int: ...

@final
class Draft:
    """A brief of `tokens`, of which its wrapper takes `frame`, with room for sections of these `titles`."""

    def __init__(self, tokens: int, frame: int, titles: list[str]) -> None: ...
