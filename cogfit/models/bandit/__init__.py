"""Models of bandit tasks."""
