"""The GINI gene network (Puniyani & Xing 2013)."""
