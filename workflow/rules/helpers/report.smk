# What the atlas is handed besides the results.


def atlas_thumbnails(wildcards):
    if SOURCE == "matrix":
        return []
    excluded = rules.draw_excluded.output if len(excluded_embryos(study())) else []
    return [*excluded, *expand(rules.draw_thumbnails.output, dataset=study().datasets)]


def excluded_contents(wildcards):
    if SOURCE == "demo":
        return Digested(seed=SEED)
    paths = filter(os.path.isfile, excluded_embryos(study())["path"])
    return Digested({path: checksum(path) for path in paths})


def atlas_files(wildcards):
    """The atlas can open no other. Of the work files it takes the first grid's."""
    work = expand(ATLAS_WORK_FILES, dataset=study().datasets, grid=GRIDS[0])
    return [*analysis_results(wildcards), *rules.write_provenance.output, *work]


def of_analyses(module):
    """For `code`: this module of each analysis, which a script loads by name."""
    return sorted(LIBRARY.glob(f"*/*{module}.py"))
