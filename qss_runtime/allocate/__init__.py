"""Which part of the document each pair is about."""
