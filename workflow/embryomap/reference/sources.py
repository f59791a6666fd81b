"""The files of a finished run that placing a dataset, or a search, reads.

Where a finished run keeps its model of terms, or why it has none.
"""

from typing import Any

from embryomap.cocluster.choosing import usual_k
from embryomap.cocluster.tables import SUMMARY, DomainNames, Domains
from embryomap.errors import InputError
from embryomap.io.results.folder import Run
from embryomap.io.sheets.labels import dataset_title
from embryomap.reference.predicting import FEWEST_GENES, has_predictor
from embryomap.reference.tables import MODEL
from embryomap.study.reference import Reference

NO_TERMS = "No anatomy terms are predicted from the reference:"


def model_source(run: Run, folder: str) -> dict[str, Any]:
    """Either `term_model`, with its checksum, or a `terms_note`."""
    name, config = f"{folder}/{MODEL}", run.provenance["config"]
    if name in run.files and has_predictor(run.path(name)):
        return {"term_model": str(run.path(name)), "model_checksum": run.files[name]}
    named = config["annotations"].get("anatomy") or (config.get("bdgp") or {}).get("anatomy")
    if not (named or run.is_synthetic):
        why = "it was run without annotations.anatomy."
    elif name in run.files:
        why = f"no term has {FEWEST_GENES} of its genes at this stage."
    else:
        why = "an earlier version made it. Run its workflow again."
    return {"terms_note": f"{NO_TERMS} {why}"}


def lends_terms(run: Run) -> bool:
    return any(name.endswith(f"/{MODEL}") and has_predictor(run.path(name)) for name in run.files)


def terms_source(reference: Reference | None, stage: str, view: str) -> dict[str, Any]:
    if not reference or not (source := reference.patterns_for(stage, view))["dataset"]:
        return {}
    return source | model_source(reference.run, reference.run.grid_folder(source["dataset"]))


def placement_source(reference: Reference, stage: str, view: str, k: int | None) -> dict[str, Any]:
    source, run = reference.patterns_for(stage, view), reference.run
    if not source["dataset"]:
        return source
    folder = run.grid_folder(source["dataset"])
    try:
        source |= domains_source(run, folder, k) | model_source(run, folder)
        return source | _shown_source(run, source["dataset"], source["k"])
    except InputError as error:
        raise InputError(f"config: placement: in the reference, {error}") from None


def _shown_source(run: Run, dataset: str, k: int | None) -> dict[str, Any]:
    """What only the atlas needs: whose patterns these are, and the map."""
    config = run.provenance["config"]
    shown = {
        "title": dataset_title(*run.datasets[dataset], run.is_synthetic),
        "credit": (config.get("matrix") or {}).get("credit"),
        "bdgp": config.get("bdgp") is not None,
    }
    if not k:
        return shown
    name = f"{run.grid_folder(dataset)}/{Domains.domains.name.format(k=k)}"
    return shown | {"domains": str(run.path(name)), "domains_checksum": run.files[name]}


def domains_source(run: Run, folder: str, k: int | None = None) -> dict[str, Any]:
    if not (k := usual_k(SUMMARY.read(run.path(f"{folder}/{SUMMARY.name}")), k)):
        return {"k": k}
    name = f"{folder}/{Domains.domain_weights.name.format(k=k)}"
    names = run.read(DomainNames.names, folder, k=k)
    return {
        "k": k,
        "domain_weights": str(run.path(name)),
        "weights_checksum": run.files[name],
        # Before there was a choice, all maps were fitted in the paper's way.
        "method": run.provenance["config"]["coclustering"].get("method", "paper"),
        "names": {} if names is None else dict(names[["cluster", "name"]].to_numpy()),
    }
