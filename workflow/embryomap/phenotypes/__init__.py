"""Profiles along the axes, and conditions against the control."""
