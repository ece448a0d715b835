"""Maximum likelihood for every participant at once."""
