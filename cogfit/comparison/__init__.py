"""Evidence, model posteriors and group selection."""
