"""The template mesh, its warp onto an embryo, and sampling."""
