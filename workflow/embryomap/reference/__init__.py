"""Compare patterns with a finished run: search it, place genes in it, and predict their terms."""
