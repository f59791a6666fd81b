"""Sizes past which input is refused before any memory is spent on it."""

MOST_PIXELS = 125_000_000
"""In one plane of an image."""
MOST_STACK_BYTES = 2_000_000_000
"""In all planes and channels of a TIFF, once decoded."""
MOST_LOCATIONS = 50_000
"""Triangles in a mesh, or columns in a matrix."""
MOST_NETWORK_GENES = 20_000
