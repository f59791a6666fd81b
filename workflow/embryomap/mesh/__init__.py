"""The template mesh, its warp onto each embryo, and the value that each triangle reads there."""
