"""From pixels to an outline and a stain measure."""
