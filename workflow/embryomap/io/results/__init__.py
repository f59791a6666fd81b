"""Readers and writers for the files that the workflow produces."""
