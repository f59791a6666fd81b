"""The experiments of Zhang et al. (2013) and of GINI (Puniyani & Xing 2013), on a study's own data.

`catalogue` says which there are and what they need, and `experiments` runs them.
"""
