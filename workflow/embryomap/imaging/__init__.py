"""From an image's pixels to the embryo's outline, stain, orientation and stage."""
