"""Term sets and the hypergeometric test."""
