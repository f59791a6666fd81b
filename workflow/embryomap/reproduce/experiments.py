"""Run an experiment of the catalogue."""

from collections.abc import Callable

import pandas as pd

from embryomap.plotting.canvas import notice
from embryomap.reproduce import gini, scoring, simulation, zhang
from embryomap.reproduce.evidence import Evidence, NotPossibleError, Outcome

# Each function takes the evidence and the title of its figure.
FUNCTIONS: dict[str, Callable[[Evidence, str], Outcome]] = {
    "domains_by_k": zhang.domain_maps,
    "domains_by_mesh": zhang.domain_maps,
    "shuffled_order": zhang.shuffled_order,
    "terms_by_k": zhang.go_terms,
    "terms_by_mesh": zhang.go_terms,
    "affinity_propagation": zhang.affinity_propagation,
    "terms_on_domains": zhang.terms_on_domains,
    "regression": gini.regression,
    "small_network": gini.small_network,
    "scale_free": gini.scale_free,
    "modularity": gini.modularity,
    "hubs": gini.hubs,
    "enrichment_by_lambda": scoring.enrichment_by_lambda,
    "enrichment_by_modules": scoring.enrichment_by_modules,
    "feature_processing": scoring.feature_processing,
    "sift_codebook": scoring.sift_codebook,
    "timecourse": scoring.timecourse,
    "simulation": simulation.simulation,
}


def run_experiment(name: str, evidence: Evidence, title: str) -> Outcome:
    """Run an experiment. If the data does not allow it, its table and its figure say why."""
    try:
        return FUNCTIONS[name](evidence, title)
    except NotPossibleError as error:
        reason = str(error)
        return Outcome(pd.DataFrame({"reason": [reason]}), notice(title, reason), reason)
