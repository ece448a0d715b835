"""Models of paired comparison."""
