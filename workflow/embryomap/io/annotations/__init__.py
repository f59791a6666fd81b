"""Read what is known of genes: their names, functions and anatomy terms."""
