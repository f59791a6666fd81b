"""From image files to the matrix: outline, review, measure, gather."""
