"""Follows what a conversation is about, and keeps its context inside a token budget."""

from hermes_synapse.context.topics.tracker import TopicDecision, TopicTracker

__all__ = ["TopicDecision", "TopicTracker"]
