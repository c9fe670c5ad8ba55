"""Metrics for suggestions, answers, faithfulness and alignment."""
