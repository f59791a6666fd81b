"""The `embryomap` command: its arguments, and the function that each subcommand runs.

Each of those functions imports what it needs, so that `embryomap --help` loads no library.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import embryomap
from embryomap.errors import InputError, UnusableImageError

DESCRIPTION = (
    "Start a project, search a finished run, or export its matrix. Snakemake runs the analysis."
)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command. A fault in the user's input ends it with a message and no traceback."""
    parser = argparse.ArgumentParser(prog="embryomap", description=DESCRIPTION)
    parser.add_argument("--version", action="version", version=embryomap.__version__)
    commands = parser.add_subparsers(required=True)
    _define_init(commands.add_parser("init", help="write a Snakefile and a config into a folder"))
    _define_search(commands.add_parser("search", help="rank a run's genes by likeness"))
    _define_export(commands.add_parser("export", help="write a matrix as AnnData"))

    arguments = vars(parser.parse_args(argv))
    command = arguments.pop("command")
    try:
        command(**arguments)
    except (InputError, UnusableImageError, OSError) as error:
        sys.exit(f"Error: {error}")


def _define_init(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_init)
    parser.add_argument("folder", type=Path)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--example", action="store_true", help="fetch real stage 4-6 patterns")
    source.add_argument("--images", type=Path, help="draft a sample sheet from this folder")
    source.add_argument(
        "--update", action="store_true", help="bring an earlier version's project up to date"
    )
    parser.add_argument(
        "--pattern", help="how the images are named, such as '{condition}/{gene}_st{stage}_{n}'"
    )
    terms = parser.add_mutually_exclusive_group()
    terms.add_argument("--anatomy", type=Path, help="BDGP's insitu_annot.csv, for the example")
    terms.add_argument("--download-anatomy", action="store_true", help="fetch that file from BDGP")


def _init(
    folder: Path,
    example: bool,
    images: Path | None,
    update: bool,
    pattern: str | None,
    anatomy: Path | None,
    download_anatomy: bool,
) -> None:
    from embryomap.cli import init

    if pattern is not None and images is None:
        raise InputError("--pattern needs --images, the folder whose names it describes.")
    if (anatomy is not None or download_anatomy) and not example:
        raise InputError(
            "--anatomy and --download-anatomy need --example. In a study of your own, set "
            "annotations.anatomy in config.yaml."
        )
    if update:
        init.update_project(folder)
    elif example:
        init.start_example(folder, anatomy, download_anatomy)
    elif images is not None:
        init.start_from_images(folder, images, pattern)
    else:
        init.start_demo(folder)


def _define_search(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_search)
    query = parser.add_mutually_exclusive_group(required=True)
    query.add_argument("--gene", help="a symbol, CG number or FBgn")
    query.add_argument("--image", help="a new photograph, or a folder of them")
    parser.add_argument("--channel", default="", help="of a fluorescent photograph")
    parser.add_argument("--scene", default="", help="of a file with several: a number or a name")
    parser.add_argument("--kind", default="", help="such as dark-field; by default as in the run")
    parser.add_argument("--dye", default="", help="such as DAB; by default as in the run")
    parser.add_argument("--flip", default="", help="none, AP, DV or AP_DV; found if left out")
    parser.add_argument("--top", type=_positive_integer, default=20, help="genes to list and draw")
    parser.add_argument("--output", default="search", help="writes OUTPUT.tsv, OUTPUT.png and more")
    _define_choice_of_matrix(parser)


def _search(**arguments: Any) -> None:
    from embryomap.cli.search import search_and_report

    search_and_report(**arguments)


def _define_export(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_export)
    parser.add_argument("output", type=Path, help="an .h5ad file")
    parser.add_argument(
        "--images", action="store_true", help="write a variable for each stain, not for each gene"
    )
    _define_choice_of_matrix(parser)


def _export(
    output: Path, images: bool, results: Path, dataset: str | None, grid: str | None
) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name.")
    if not find_spec("anndata"):
        raise InputError('This needs anndata. In the checkout, run: pip install ".[anndata]"')
    data = embryomap.open_run(results).to_anndata(dataset, grid, by_image=images)
    data.write_h5ad(output)
    variables = "stains" if images else "genes"
    print(f"Wrote {data.n_obs} locations by {data.n_vars} {variables} to {output}.")


def _define_choice_of_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, default=Path("results"), help="a finished run")
    parser.add_argument("--dataset", help="needed where the run has several")
    parser.add_argument("--grid", help="such as mesh311; by default the coarsest")


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("must be a whole number from 1")
    return int(text)
