"""`embryomap init`: a project folder that runs the installed workflow.

`embryomap init --example`: what the real example adds to a project folder.
"""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from embryomap import snakefile
from embryomap.cli import example as study
from embryomap.cli.drafting import control_among, draft_sheet, summarise
from embryomap.cli.example import anatomy_address, fetch_anatomy, fetch_archive
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.downloads import GZIP_SIGNATURE
from embryomap.io.results.tables import table_bytes

MATRIX = f"""matrix: # see CREDIT.md
  values: {study.VALUES}
  locations: {study.LOCATIONS}
  stage: {study.STAGE}
  credit: {json.dumps(study.CREDIT)}"""


def example_files(config: str, anatomy: Path | None, download_anatomy: bool) -> dict[str, bytes]:
    """Its data, and the default `config` set to read them."""
    config = re.sub(r"^matrix: null.*", MATRIX, config, flags=re.MULTILINE)
    config = config.replace("gene_ids: null", f"gene_ids: {study.GENE_IDS}")
    files = {}
    if anatomy := fetch_anatomy() if download_anatomy else anatomy:
        terms = _checked_terms(anatomy)
        name = "data/insitu_annot.csv" + ".gz" * terms.startswith(GZIP_SIGNATURE)
        files[name] = terms
        config = config.replace("anatomy: null", f"anatomy: {name}")
    return {"config.yaml": config.encode()} | study.study_files(fetch_archive()) | files


def next_steps(folder: Path, has_anatomy: bool) -> str:
    steps = (
        f"{study.CREDIT}\n\n"
        "There, `snakemake --cores all` analyses them, and writes results/report.html. Then "
        f"{folder.resolve() / 'results'} serves as a stage {study.STAGE} `reference`, and for "
        "`embryomap search --results`."
    )
    if has_anatomy:
        return steps
    return (
        f"{steps}\n\nThe study has no anatomy terms, so it runs without enrichment. To add them, "
        f"save {anatomy_address()} and name it under annotations.anatomy in config.yaml. In a new "
        "folder, --download-anatomy or --anatomy FILE does that for you."
    )


def _checked_terms(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f'--anatomy: no file "{path}". Give BDGP\'s insitu_annot.csv.')
    read_anatomy(str(path), GeneIds())
    return path.read_bytes()


SNAKEFILE = """# Settings are in config.yaml. Run: snakemake --cores N
from embryomap import snakefile


include: snakefile()


# Snakemake takes no default target from an included file.
rule study:
    input:
        rules.all.input,
"""
PROFILES = {"default": "profiles/default", "slurm": "workflow/profiles/slurm"}


def run(
    folder: Path,
    images: Path | None,
    pattern: str | None,
    example: bool,
    anatomy: Path | None,
    download_anatomy: bool,
) -> None:
    has_anatomy = anatomy is not None or download_anatomy
    if images is None and pattern is not None:
        raise InputError("--pattern needs --images, the folder whose names it describes.")
    if has_anatomy and not example:
        raise InputError(
            "--anatomy and --download-anatomy need --example. In a study of your own, set "
            "annotations.anatomy in config.yaml."
        )
    files = _shipped_files()
    config = files["config.yaml"].decode()
    if example:
        _refuse_overwriting(folder, files)  # Before anything is fetched.
        files |= example_files(config, anatomy, download_anatomy)
        advice = f"\n{next_steps(folder, has_anatomy)}"
    elif images is not None:
        draft = draft_sheet(images, folder, pattern)
        config = config.replace("samples: null", "samples: samples.tsv")
        if control := control_among(draft.sheet["condition"]):
            config = config.replace("control: null", f"control: {json.dumps(control)}")
        files |= {"config.yaml": config.encode(), "samples.tsv": table_bytes(draft.sheet)}
        advice = f"\n{summarise(draft, control)}"
    else:
        advice = "There, `snakemake --cores all` runs the synthetic demo."
    _write(folder, files)
    print(f"Wrote {', '.join(files)} in {folder.resolve()}.\n{advice}")


def _shipped_files() -> dict[str, bytes]:
    shipped = Path(snakefile()).parent
    sources = {"config.yaml": "config.yaml"} | {
        f"profiles/{name}/config.yaml": f"{path}/config.yaml" for name, path in PROFILES.items()
    }
    return {"Snakefile": SNAKEFILE.encode()} | {
        name: (shipped / source).read_bytes().replace(b"workflow/profiles/", b"profiles/")
        for name, source in sources.items()
    }


def _refuse_overwriting(folder: Path, names: Iterable[str]) -> None:
    if existing := [name for name in names if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(existing)}. Nothing was written.")


def _write(folder: Path, files: dict[str, bytes]) -> None:
    _refuse_overwriting(folder, files)
    # Folders come first, so that a file in the way of one stops us before any file is written.
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
