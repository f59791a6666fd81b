"""Read image files, from cameras and from microscopes."""
