"""Our SQLite files: transactions from many threads and processes, formats and their migrations, and erasing."""

from hermes_synapse.storage.database import Database
from hermes_synapse.storage.formats import Format, Legacy

__all__ = ["Database", "Format", "Legacy"]
