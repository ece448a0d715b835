"""Bandits: repeated choices among arms with unknown payoffs."""
