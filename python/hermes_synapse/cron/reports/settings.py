"""The `report` block."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from hermes_synapse.config import Config
from hermes_synapse.cron.zones import host_zone, zone_named
from hermes_synapse.errors import InputError


@dataclass(frozen=True)
class ReportSettings:
    timezone: str | None = None
    tokens: int = 2000
    first_period: str = "24h"
    memory_files: tuple[str, ...] = ()
    notes: str | None = None
    search: str | None = None
    hits: int = 3
    urgent_words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.tokens < 300:
            raise InputError(f"a report needs at least 300 tokens, not {self.tokens}")
        if self.hits < 0:
            raise InputError("report.hits must not be negative")

    def zone(self, config: Config) -> ZoneInfo | None:
        return zone_named(self.timezone) if self.timezone else host_zone(config)
