# What the rules that lead from images to the matrix ask of the study.

STACKS = settings("imaging", *STACK_KEYS)
PICTURE_COLUMNS = ["image", "path", "scene", "outline_from", "outline_path", "number"]
STAIN_COLUMNS = [*PICTURE_COLUMNS, "channel", "dye", "pixel_size_um"]
STAIN_COLUMNS += ["flip", "anterior", "dorsal", "view", "placed"]
STAINS = rows(*STAIN_COLUMNS)


def banding(wildcards):
    """Return the fields of Banding."""
    bands = settings("profiles", "band", "width", "cortex_width")(wildcards)
    return bands | dict(keeps_maps=not is_screen(wildcards, MOST_MAPS))


def is_screen(wildcards, most_rows):
    """Tell whether a dataset is large and has no conditions. Its maps would dwarf its matrix."""
    return len(dataset_of(wildcards).samples) > most_rows and not study().has_conditions


def listed_rows(wildcards):
    """Return the rows of the job's dataset or study, excluded ones too, with the user's columns."""
    samples = study().samples
    if "dataset" in wildcards.keys():
        samples = samples[samples["dataset"] == wildcards.dataset]
    return as_params(samples, listed_columns(samples))


def pictures(wildcards):
    """Return the columns that outlining needs. A further channel or gene leaves them as they are."""
    columns = [*PICTURE_COLUMNS, "mask_path", "kind", "take"]
    return as_params(samples_of(wildcards)[columns].drop_duplicates())


def image_contents(wildcards):
    """Return the images' checksums. They are params, since a brace in a name defeats `input`."""
    if SOURCE != "samples":
        return Digested(seed=SEED) if SOURCE == "demo" else Digested()
    return Digested(planned_images(wildcards).checksums)


def planned_images(wildcards):
    """Return the files of the job's chunk or dataset, if they are the user's own."""
    chunks = [wildcards.chunk] if "chunk" in wildcards.keys() else dataset_of(wildcards).chunks
    return planned_pictures(chunk_pictures(wildcards.dataset, chunk) for chunk in chunks)


def pooled_images(wildcards):
    datasets = reviewed_with(wildcards.dataset)
    return planned_pictures(chunk_pictures(d.name, chunk) for d in datasets for chunk in d.chunks)


def planned_pictures(groups):
    pictures = {picture: files for group in groups for picture, files in group.items()}
    checksums = {path: checksum(path) for files in pictures.values() for path in files}
    return PlannedFiles(checksums, pictures)


@functools.cache
def chunk_pictures(dataset, chunk):
    if SOURCE != "samples":
        return {}
    return checked(pictures_read, study().datasets[dataset].chunk(chunk))


def image_source(wildcards):
    """Return the output of the job that downloads or paints the images, if there is one."""
    if BDGP:
        return expand(rules.download_images.output, **dict(wildcards))
    return rules.render_demo.output.sheet if SOURCE == "demo" else []


def of_chunks(pattern, datasets):
    return [path for d in datasets for path in expand(pattern, dataset=d.name, chunk=d.chunks)]


def each_chunk(pattern):
    """Return an input with this file for each chunk of the job's dataset."""
    return lambda wildcards: expand(pattern, chunk=dataset_of(wildcards).chunks, **dict(wildcards))


def every_chunk(pattern):
    """Return an input with this file for each chunk of the whole study."""
    return lambda _: [] if SOURCE == "matrix" else of_chunks(pattern, study().datasets.values())


def saved_mesh(wildcards):
    """Return the mesh.json that the dataset takes in place of its own, if any."""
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
    """Skip the review if the sheet orients every embryo, so that a chunk needs no other chunk."""
    return [] if dataset_of(wildcards).is_oriented else rules.review_images.output.review


@functools.cache
def reviewed_with(name):
    return study().reviewed_with(name, checksum if SOURCE == "samples" else None)


def pooled_outlines(wildcards):
    return of_chunks(rules.outline.output.outlines, reviewed_with(wildcards.dataset))


def pooled_rows(wildcards):
    samples = pd.concat(dataset.samples for dataset in reviewed_with(wildcards.dataset))
    return as_params(samples, [*STAIN_COLUMNS, "gene", "condition", "dataset", "stage"])


def orientation_guides(wildcards):
    return dict(control=study().control, markers=study().markers, flips_are_typed=not BDGP)


def orientation_reference(wildcards):
    dataset = dataset_of(wildcards)
    if not REFERENCE or dataset.is_oriented:
        return dict(dataset=None)
    return checked(REFERENCE.patterns_for, dataset.stage, dataset.view)


def matrix_digest(wildcards):
    """Return a digest of this dataset's values alone, so that an edit reruns no other dataset."""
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
    return Digested(excluded_files(wildcards).checksums)


def excluded_files(wildcards):
    """BDGP's excluded images may never have been fetched, and the demo's are not the user's."""
    if SOURCE not in ("samples", "bdgp"):
        return planned()
    rows = excluded_embryos(study()).assign(mask_path="")
    fetched = rows[rows["path"].map(os.path.exists).astype(bool)]
    return planned_pictures([checked(pictures_read, fetched)])
