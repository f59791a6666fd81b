# The files that belong to each target, and the inputs that keep the results folder safe.

TARGET_FILES = defaultdict(list)
ATLAS_WORK_FILES = []


def every_dataset(dataset):
    return True


def adds_to(target, *outputs, when=every_dataset):
    """Have a target, and so `all`, make these rules' outputs for the datasets that pass `when`."""
    TARGET_FILES[target].append((outputs, when))


def adds_to_atlas(patterns, when=every_dataset):
    """Let the atlas read these work files, of each dataset's first grid."""
    ATLAS_WORK_FILES.extend((pattern, when) for pattern in patterns)


def for_study(*outputs, when=every_dataset):
    """Return these rules' outputs for every dataset, grid and k, without the work files."""
    paths = [
        path
        for output in outputs
        for pattern in output
        if WORKSPACE.is_result(pattern)
        for name, dataset in study().datasets.items()
        if when(dataset)
        for path in expand(pattern, dataset=name, grid=GRIDS, k=supported_ks(dataset))
    ]
    return list(dict.fromkeys(paths))


def results_of(*targets):
    """Return the input function of a target that makes the files of all these."""

    def results(wildcards):
        wanted = [entry for target in targets for entry in TARGET_FILES[target]]
        return sorted({path for outputs, when in wanted for path in for_study(*outputs, when=when)})

    return results


def atlas_files(wildcards):
    """Return every file that the atlas and the workbook may open."""
    work_files = [
        path
        for pattern, when in ATLAS_WORK_FILES
        for name, dataset in study().datasets.items()
        if when(dataset)
        for path in expand(pattern, dataset=name, grid=GRIDS[0])
    ]
    return results_of(*TARGET_FILES)(wildcards) + work_files


def current_files(wildcards):
    """Return the files that are not left over: the current config's results, and the user's own."""
    results = results_of(*TARGET_FILES)(wildcards) + for_study(rules.write_report.output)
    return [*map(str, results), *user_files(SETTINGS).values()]


def guard(rule_name):
    """Return the input function that every rule has under the name `guard`.

    It gives the stamp, which reruns the job where Snakemake's records cannot be trusted. If one of
    the job's outputs may be the user's, it also makes the job wait until a copy has been kept.
    """

    def inputs(wildcards):
        study()  # Params need the study, so the job must wait for any checkpoint.
        outputs = expand(getattr(rules, rule_name).output, **dict(wildcards))
        receipts = []
        for path in filter(WORKSPACE.is_result, outputs):
            refuse_overwriting_input(path)
            receipts += WORKSPACE.keeping_receipts(path, checksum)
        return [STAMP, *map(local, receipts)]

    return inputs


@functools.cache
def user_files_by_real_path():
    return {os.path.realpath(path): key for key, path in user_files(SETTINGS).items()}


def refuse_overwriting_input(output):
    """Snakemake deletes a job's outputs before it runs, so no file in the config may be one."""
    if key := user_files_by_real_path().get(os.path.realpath(output)):
        raise WorkflowError(
            f"config: {key}: this run would overwrite {output}. "
            "Copy it out of the results folder, or set `results` to another."
        )
