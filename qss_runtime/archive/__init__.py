"""Running one job over many files, on this machine or on a Ray cluster."""
