"""Answering the user's own question."""
