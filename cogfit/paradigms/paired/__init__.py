"""Paired comparison: which of two options has the higher criterion?"""
