"""Clients for the optional models: a chat endpoint and sentence embeddings."""
