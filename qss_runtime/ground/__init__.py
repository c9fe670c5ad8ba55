"""Checking what the generator wrote against the document, and showing where it was said."""
