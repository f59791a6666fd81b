"""`embryomap init`: write a project folder that runs the installed workflow.

A project has a Snakefile, a config and two profiles. All of its files are made in memory first, so
that a failure leaves nothing half written.
"""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from embryomap import snakefile
from embryomap.cli import example
from embryomap.cli.drafting import control_among, draft_sheet, summarise
from embryomap.errors import InputError
from embryomap.io.results.tables import table_bytes
from embryomap.settings import Config
from embryomap.study.config import config_text

DEFAULT_PROFILE = "profiles/default/config.yaml"
SLURM_PROFILE = "profiles/slurm/config.yaml"
SNAKEFILE = """# Settings are in config.yaml. Run: snakemake --cores N
from embryomap import snakefile


include: snakefile()


# Snakemake takes no default target from an included file.
rule study:
    input:
        rules.all.input,
"""


def start_demo(folder: Path) -> None:
    """Write a project with the default config, which runs the synthetic demo."""
    _write_project(folder, _project_files({}))
    print("There, `snakemake --cores all` runs the synthetic demo.")


def start_from_images(folder: Path, images: Path, pattern: str | None) -> None:
    """Write a project whose sample sheet is drafted from the names of the files in `images`."""
    draft = draft_sheet(images, folder, pattern)
    control = control_among(draft.sheet["condition"])
    files = _project_files({"samples": "samples.tsv", "control": control})
    _write_project(folder, files | {"samples.tsv": table_bytes(draft.sheet)})
    print(f"\n{summarise(draft, control)}")


def start_example(folder: Path, anatomy: Path | None, download_anatomy: bool) -> None:
    """Write a project that holds the real example, with BDGP's anatomy terms if asked for."""
    _refuse_overwriting(folder, _project_files({}))  # Nobody should wait for a download in vain.
    if download_anatomy:
        anatomy = example.fetch_anatomy()
    config, data = example.example_study(anatomy)
    _write_project(folder, _project_files(config) | data)
    print(f"\n{example.next_steps(folder, has_anatomy=anatomy is not None)}")


def update_project(folder: Path) -> None:
    """Give an existing project this version's default profile, and keep the old one beside it.

    The Snakefile and the config need no update: one includes the installed workflow, and a setting
    that the other lacks has its default.
    """
    if not (folder / "Snakefile").is_file():
        raise InputError(f"{folder} has no Snakefile, so it is no project. Leave out --update.")
    profile = folder / DEFAULT_PROFILE
    current = _project_files({})[DEFAULT_PROFILE]
    if profile.is_file() and profile.read_bytes() == current:
        print(f"{folder.resolve()} is up to date.")
        return
    if os.path.lexists(profile):
        names = (profile.with_name(f"config.old{number}.yaml") for number in count(1))
        kept = profile.rename(next(name for name in names if not os.path.lexists(name)))
        print(f"Kept the earlier profile as {kept}. Copy over any lines that you added to it.")
    _write_project(folder, {DEFAULT_PROFILE: current})


def _project_files(config: Config) -> dict[str, bytes]:
    """Return the files that every project has, by their paths in its folder."""
    shipped = Path(snakefile()).parent
    slurm = (shipped / "workflow" / SLURM_PROFILE).read_bytes()
    return {
        "Snakefile": SNAKEFILE.encode(),
        "config.yaml": config_text(config).encode(),
        DEFAULT_PROFILE: (shipped / DEFAULT_PROFILE).read_bytes(),
        # Its comment gives the command that uses it, and so its own path.
        SLURM_PROFILE: slurm.replace(b"workflow/profiles/", b"profiles/"),
    }


def _write_project(folder: Path, files: dict[str, bytes]) -> None:
    _refuse_overwriting(folder, files)
    # Folders come first, so that a file in the way of one stops us before any file is written.
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    print(f"Wrote {', '.join(files)} in {folder.resolve()}.")


def _refuse_overwriting(folder: Path, names: Iterable[str]) -> None:
    if existing := [name for name in names if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(existing)}. Nothing was written.")
