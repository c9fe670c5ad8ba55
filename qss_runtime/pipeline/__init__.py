"""The stages of a job, each run over all the documents of a batch."""
