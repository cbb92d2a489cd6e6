"""The report that a cron job delivers."""

import os
from unittest.mock import patch

from hermes_synapse.app.reports import Reporter, ReportRequest

from .sync import OnSyncedHome


class MorningReport(OnSyncedHome):
    def time_the_last_day(self, messages):
        request = ReportRequest(source=self.home, since="24h", to=f"file:{self.home / 'report.txt'}")
        with patch.dict(os.environ, HERMES_HOME=str(self.home)):
            Reporter(request, print).run(now=1.76e9 + 60.0 * messages)

    peakmem_the_last_day = time_the_last_day
