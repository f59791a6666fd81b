"""Find the files of a finished run that placement, a search or a prediction reads.

Each function returns a "source": a plain dictionary of paths, checksums and labels. A rule takes it
as a parameter, so Snakemake runs the rule again whenever the reference has changed.
"""

from pathlib import Path
from typing import Any

import numpy as np

from embryomap.cocluster.choosing import usual_k
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.errors import InputError
from embryomap.io.results.folder import Run
from embryomap.io.sheets.labels import dataset_title
from embryomap.reference.tables import FEWEST_GENES, MODEL
from embryomap.study.reference import Reference


def placement_source(reference: Reference, stage: str, view: str, k: int | None) -> dict[str, Any]:
    """Return all that is needed to place a dataset of this stage and view in k domains.

    Its `dataset` is None if the reference has no counterpart. With k None, the suggested k is used.
    """
    source, run = reference.patterns_for(stage, view), reference.run
    if not source["dataset"]:
        return source
    folder = run.grid_folder(source["dataset"])
    try:
        source |= domains_source(run, folder, k) | model_source(run, folder)
        return source | _excerpt_source(run, source["dataset"], source["k"])
    except InputError as error:
        raise InputError(f"config: placement: in the reference, {error}") from None


def terms_source(reference: Reference | None, stage: str, view: str) -> dict[str, Any]:
    """Return what is needed to borrow terms. It is empty without a counterpart in a reference."""
    if reference is None:
        return {}
    source = reference.patterns_for(stage, view)
    if not source["dataset"]:
        return {}
    return source | model_source(reference.run, reference.run.grid_folder(source["dataset"]))


def model_source(run: Run, folder: str) -> dict[str, Any]:
    """Return the `term_model` of a grid's folder, or else a `terms_note` on why it has none."""
    name, config = f"{folder}/{MODEL}", run.provenance["config"]
    if name in run.files and _has_predictor(run.path(name)):
        return {"term_model": str(run.path(name)), "model_checksum": run.files[name]}
    anatomy = config["annotations"].get("anatomy") or (config.get("bdgp") or {}).get("anatomy")
    if not anatomy and not run.is_synthetic:
        why = "it was run without annotations.anatomy."
    elif run.provenance["versions"]["embryomap"].startswith("0.1."):
        why = "an earlier version made it. Run its workflow again."
    else:
        why = f"no term has {FEWEST_GENES} of its genes at this stage."
    return {"terms_note": f"No anatomy terms are predicted from the reference: {why}"}


def _has_predictor(path: Path) -> bool:
    """Say whether a term_model.npz holds a model, without reading its arrays."""
    with np.load(path) as arrays:
        return bool(arrays.files)


def domains_source(run: Run, folder: str, k: int | None = None) -> dict[str, Any]:
    """Return the weights and names of the domains in a grid's folder. Without any, `k` is None."""
    summary = run.read(SUMMARY, folder)  # A dataset with too few genes for any k has none.
    k = None if summary is None else usual_k(summary, k)
    if not k:
        return {"k": k}
    weights = f"{folder}/{Domains.domain_weights.name.format(k=k)}"
    names = run.read(DomainNames.names, folder, k=k)
    return {
        "k": k,
        "domain_weights": str(run.path(weights)),
        "weights_checksum": run.files[weights],
        # Version 0.1 had no such setting, and fitted all domains in the paper's way.
        "method": run.provenance["config"]["coclustering"].get("method", "paper"),
        "names": {} if names is None else dict(names[["cluster", "name"]].to_numpy()),
    }


def _excerpt_source(run: Run, dataset: str, k: int | None) -> dict[str, Any]:
    """Return what only the atlas needs: the title, whom to credit, and the map of domains."""
    config = run.provenance["config"]
    source = {
        "title": dataset_title(*run.datasets[dataset], run.is_synthetic),
        "credit": (config.get("matrix") or {}).get("credit"),
        "bdgp": config.get("bdgp") is not None,
    }
    if k:
        name = f"{run.grid_folder(dataset)}/{Domains.domains.name.format(k=k)}"
        source |= {"domains": str(run.path(name)), "domains_checksum": run.files[name]}
    return source
