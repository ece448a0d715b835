"""Trials, parameters, the three-method protocol and the trial loop."""
