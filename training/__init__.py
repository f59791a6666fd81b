"""Scripts that make the models which the library ships."""
