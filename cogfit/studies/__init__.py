"""Analyses built on fitted or simulated models."""
