"""Patterns seen against a finished run."""
