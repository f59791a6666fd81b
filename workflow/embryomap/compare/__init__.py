"""Comparisons: between conditions, along the axes, and with a reference."""
