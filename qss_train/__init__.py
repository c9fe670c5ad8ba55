"""Fine-tuning of the generator, the turn filter and the ranker."""
