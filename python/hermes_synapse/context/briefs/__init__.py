"""Briefs: what the conversations hold for one goal, inside a token budget."""

from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.composer import BriefSettings, Composer
from hermes_synapse.context.briefs.history import History, TranscriptHistory
from hermes_synapse.context.briefs.model import Brief, Quote, Section

__all__ = ["Audience", "Brief", "BriefSettings", "Composer", "History", "Quote", "Section", "TranscriptHistory"]
