"""Co-clustering of images and locations (Zhang et al. 2013)."""
