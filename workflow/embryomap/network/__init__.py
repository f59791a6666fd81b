"""The network of genes that are expressed in the same places (GINI, Puniyani & Xing 2013).

Start reading at `fitting.fit_network`.
"""
