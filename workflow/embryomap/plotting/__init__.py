"""The style of all figures, and drawings of the embryo. Each subject draws its own figures."""
