# What the rules that lead from images to the matrix ask of the study.

STACKS = settings("imaging", *STACK_KEYS)
STAIN_COLUMNS = ["image", "path", "scene", "channel", "dye", "flip", "anterior", "dorsal"]
STAINS = rows(*STAIN_COLUMNS)


def banding(wildcards):
    bands = settings("profiles", "band", "width", "cortex_width")(wildcards)
    return bands | dict(keeps_maps=not is_screen(wildcards, MOST_MAPS))


def is_screen(wildcards, most_rows):
    """A large dataset without conditions, whose maps and profile tables would dwarf its matrix."""
    return len(dataset_of(wildcards).samples) > most_rows and not study().has_conditions


def embryos(wildcards):
    """What outlining needs, which a further channel or gene leaves as it is."""
    columns = ["image", "path", "scene", "mask_path", "kind"]
    return as_params(samples_of(wildcards)[columns].drop_duplicates())


def image_contents(wildcards):
    """Images are watched through params: a brace in a name defeats `input`."""
    if SOURCE != "samples":
        return Digested(seed=SEED) if SOURCE == "demo" else Digested()
    paths = samples_of(wildcards)[["path", "mask_path"]].to_numpy().ravel()
    return Digested({path: checksum(path) for path in paths if path})


def image_source(wildcards):
    """The job that makes the images, if one does."""
    if BDGP:
        return expand(rules.download_images.output, **dict(wildcards))
    return rules.render_demo.output.sheet if SOURCE == "demo" else []


def of_chunks(pattern, datasets):
    return [path for d in datasets for path in expand(pattern, dataset=d.name, chunk=d.chunks)]


def each_chunk(pattern):
    """For the job's dataset."""
    return lambda wildcards: expand(pattern, chunk=dataset_of(wildcards).chunks, **dict(wildcards))


def every_chunk(pattern):
    """For the whole study."""
    return lambda _: [] if SOURCE == "matrix" else of_chunks(pattern, study().datasets.values())


def saved_mesh(wildcards):
    """The mesh.json that the dataset takes in place of its own, if any."""
    dataset = dataset_of(wildcards)
    if BORROWS_MESH and (counterpart := REFERENCE.counterpart(dataset.stage, dataset.view)):
        return checked(REFERENCE.mesh, counterpart)
    return SETTINGS["mesh"]["template"]


def template_outlines(wildcards):
    return [] if saved_mesh(wildcards) else each_chunk(rules.outline.output.outlines)(wildcards)


def template_settings(wildcards):
    path = saved_mesh(wildcards)
    return dict(template=path, checksum=path and checksum(path))


def review_for_flips(wildcards):
    """Where the sheet orients every embryo, a change in one chunk leaves the others alone."""
    return [] if dataset_of(wildcards).is_oriented else rules.review_images.output.review


def pooled_outlines(wildcards):
    return of_chunks(rules.outline.output.outlines, study().pool(wildcards.dataset))


def pooled_rows(wildcards):
    samples = pd.concat(dataset.samples for dataset in study().pool(wildcards.dataset))
    return as_params(samples, [*STAIN_COLUMNS, "view", "gene", "condition", "dataset", "stage"])


def orientation_guides(wildcards):
    return dict(control=study().control, markers=study().markers, flips_are_typed=not BDGP)


def orientation_reference(wildcards):
    dataset = dataset_of(wildcards)
    if not REFERENCE or dataset.is_oriented:
        return dict(dataset=None)
    return checked(REFERENCE.patterns_for, dataset.stage, dataset.view)


def matrix_digest(wildcards):
    """Covers the values of this dataset alone, so that the others are left as they are."""
    given = study().matrix
    values = given.values[given.samples.index.get_indexer(samples_of(wildcards).index)]
    layout = repr([given.locations, None if given.positions is None else given.positions.tolist()])
    return short_digest(values.tobytes() + layout.encode())


def reviews(wildcards):
    if SOURCE == "matrix":
        return []
    return expand(rules.review_images.output.review, dataset=study().datasets)


def download_receipts(wildcards):
    images = every_chunk(rules.download_images.output)(wildcards)
    return [*rules.download_image_list.output, *made(*DOWNLOADED_FILES), *images]


def atlas_thumbnails(wildcards):
    if SOURCE == "matrix":
        return []
    return expand(rules.draw_quality.output.thumbnails, dataset=study().datasets)


def excluded_contents(wildcards):
    if SOURCE == "demo":
        return Digested(seed=SEED)
    paths = filter(os.path.isfile, excluded_embryos(study())["path"])
    return Digested({path: checksum(path) for path in paths})
