# What the rules of every stage ask of the config and the study: params, names and resources.


FEWEST_NETWORK_GENES = 8  # Among fewer genes, modules and hubs would mean nothing.


def dataset_of(wildcards):
    return study().datasets[wildcards.dataset]


def rows(*columns):
    """Return a param with these columns of the job's chunk, dataset or study."""
    return lambda wildcards: as_params(samples_of(wildcards), columns)


def samples_of(wildcards):
    if "dataset" not in wildcards.keys():
        return study().samples[study().samples["exclude"] == ""]
    if "chunk" in wildcards.keys():
        return dataset_of(wildcards).chunk(wildcards.chunk)
    return dataset_of(wildcards).samples


def settings(section=None, *keys, **more):
    """Return a param with these keys of a section, or else all of its keys.

    `more` adds further values, or functions of the wildcards. Snakemake compares the values of
    params without their names, so settings always travel in such a dict.
    """
    chosen = {key: SETTINGS[section][key] for key in keys or SETTINGS.get(section, ())}
    return lambda wildcards: chosen | {
        name: value(wildcards) if callable(value) else value for name, value in more.items()
    }


def control(wildcards):
    return study().control


def design(wildcards):
    """Return the settings that say what a dataset's comparisons are, and are adjusted for."""
    samples = study().samples, dataset_of(wildcards).samples
    return checked(design_of_dataset, SETTINGS["conditions"], *samples)


def anatomy_stage(wildcards):
    return dataset_of(wildcards).bdgp_stage


def view(wildcards):
    return dataset_of(wildcards).view


def title(wildcards):
    return dataset_title(dataset_of(wildcards).stage, dataset_of(wildcards).view, SOURCE == "demo")


def figure(stem, category, **labels):
    """Return the outputs of a figure: a PNG, which `snakemake --report` shows, and a PDF."""
    name = Path(stem).name.strip("{}")
    wildcards = [key for key in ("dataset", "grid", "experiment") if f"{{{key}}}" in stem]
    labels = {key: f"{{{key}}}" for key in wildcards} | labels
    caption = str(WORKFLOW / "captions" / f"{name}.rst")
    png = report(
        f"{stem}.png", caption=caption, category=category, labels={"figure": name} | labels
    )
    return [png, f"{stem}.pdf"]


def needs(fixed, **rates):
    """Return a resource, in megabytes or minutes, that follows the size of the job's data."""

    def amount(wildcards, attempt):
        try:
            samples = samples_of(wildcards)
        except IncompleteCheckpointException:
            return fixed  # Snakemake asks again once the study is known.
        grid = wildcards.get("grid", GRIDS[-1])
        locations = (
            len(study().matrix.locations)
            if grid == "given"
            else int(grid.lstrip(string.ascii_letters))
        )
        size = Size(len(samples), samples["gene"].nunique(), locations)
        return Need(fixed, **rates).amount(size, attempt)

    return amount


def tables(kind, *keys):
    """Return these tables of a Result, or else all, as named inputs or outputs."""
    return {key: f"{GRID}/{kind.tables()[key].name}" for key in keys or kind.tables()}


def supported_ks(dataset):
    """Return the values of k for which the dataset has enough genes."""
    return [k for k in KS if not too_few_genes(k, dataset.control_genes)]


def has_network(dataset):
    return dataset.control_genes >= FEWEST_NETWORK_GENES


def watched(*keys):
    """Return where these annotation files are, with the checksums of those that the user gave."""
    checksums = [checksum(GIVEN_FILES[key]) for key in keys if key in GIVEN_FILES]
    return {key: FILES.get(key) for key in keys} | {"checksums": checksums}


def planned(*paths):
    """Return the param by which a job checks that it reads these files as they were planned."""
    return PlannedFiles({path: checksum(path) for path in paths if path})


def made(*keys):
    """Return those of these annotation files that a job makes, or the receipts of their download."""
    keys = [key for key in keys if key in FILES and key not in GIVEN_FILES]
    return [f"{RECEIPTS}/{key}.tsv" if BDGP else f"{DEMO}/{DEMO_FILES[key]}" for key in keys]


def retry_policy(wildcards):
    """Snakemake records no param of this type, so a change to it downloads nothing again."""
    return RetryPolicy(
        *(BDGP.get(key) for key in ("retries", "backoff_seconds", "timeout_seconds"))
    )


def missing_unless_supported(ks):
    """Return an input function that asks for a file that no rule makes, if the dataset has other k."""
    return lambda wildcards: [] if ks == supported_ks(dataset_of(wildcards)) else "other k"


def fitted_files(k):
    """Return the tables of one map from which it is named and tested."""
    files = tables(Domains, "domains", "genes", "tile_genes", "fit")
    return {key: path.replace("{k}", str(k)) for key, path in files.items()}


def naming_files(k):
    """Return the tables and figures that describe one map."""
    folder, files = f"{GRID}/coclusters/k{k}", tables(DomainNames)
    figures = {
        "map": figure(f"{folder}/domains", "Domains", k=str(k)),
        "stability": figure(f"{folder}/stability", "Domains", k=str(k)),
    }
    if ANNOTATIONS:
        files |= tables(DomainTerms)
        figures["terms_figure"] = figure(f"{folder}/enrichment", "Enrichment", k=str(k))
    return {key: path.replace("{k}", str(k)) for key, path in files.items()} | figures


def files_of_each(ks, files_of):
    """Return the named files of all these k, under names such as `k10_genes`."""
    return {f"k{k}_{key}": path for k in ks for key, path in files_of(k).items()}


def counterpart_for_terms(wildcards):
    """Return the files of the reference from which this dataset can borrow terms, if any."""
    dataset = dataset_of(wildcards)
    return checked(terms_source, REFERENCE, dataset.stage, dataset.view)


def can_predict_terms(dataset):
    """Say whether a dataset has the genes to learn a term, or a reference that lends it some."""
    if "anatomy" in ANNOTATIONS and dataset.bdgp_stage and dataset.control_genes >= FEWEST_GENES:
        return True
    return "term_model" in checked(terms_source, REFERENCE, dataset.stage, dataset.view)


def counterpart_for_placement(wildcards):
    """Return the files of the reference in which this dataset is placed."""
    dataset, k = dataset_of(wildcards), SETTINGS["placement"]["k"]
    return checked(placement_source, REFERENCE, dataset.stage, dataset.view, k)
