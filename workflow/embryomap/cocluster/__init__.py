"""Expression domains, by co-clustering stains and locations (Zhang et al. 2013).

A co-cluster is a domain of the embryo together with the stains that mark it. Start reading at
`fitting.fit_domains` and `naming.name_domains`.
"""
