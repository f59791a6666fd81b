"""Train the networks that read an embryo's pose and its stage."""
