"""Start a project, search a finished run, or export its matrix. Snakemake runs the analysis.

`embryomap export`: a matrix as AnnData.

`embryomap search`: a finished run's genes, by likeness to a gene or to new photographs.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from embryomap import __version__, open_run, search
from embryomap.cli import init
from embryomap.errors import InputError, UnusableImageError
from embryomap.plotting.canvas import save_pages
from embryomap.reference.tables import MATCH, Matches


def main(argv: Sequence[str] | None = None) -> None:
    arguments = vars(_parser().parse_args(argv))
    try:
        {"init": init.run, "export": run, "search": search_run}[arguments.pop("command")](
            **arguments
        )
    except (InputError, UnusableImageError, OSError) as error:
        sys.exit(f"Error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="embryomap", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="write a Snakefile and a config into a folder")
    init.add_argument("folder", type=Path)
    source = init.add_mutually_exclusive_group()
    source.add_argument("--example", action="store_true", help="fetch real stage 4-6 patterns")
    source.add_argument("--images", type=Path, help="draft a sample sheet from this folder")
    init.add_argument(
        "--pattern", help="how the images are named, such as '{condition}/{gene}_st{stage}_{n}'"
    )
    terms = init.add_mutually_exclusive_group()
    terms.add_argument("--anatomy", type=Path, help="BDGP's insitu_annot.csv, for the example")
    terms.add_argument("--download-anatomy", action="store_true", help="fetch that from BDGP")

    search = commands.add_parser("search", help="rank a run's genes by likeness")
    search.add_argument("--results", type=Path, default=Path("results"), help="a finished run")
    query = search.add_mutually_exclusive_group(required=True)
    query.add_argument("--gene", help="a symbol, CG number or FBgn")
    query.add_argument("--image", help="a new photograph, or a folder of them")
    search.add_argument("--channel", default="", help="of a fluorescent photograph")
    search.add_argument("--scene", default="", help="of a file with several: a number or a name")
    search.add_argument("--kind", default="", help="such as dark-field; by default as in the run")
    search.add_argument("--dye", default="", help="such as DAB; by default as in the run")
    search.add_argument("--flip", default="", help="none, AP, DV or AP_DV; found if left out")
    search.add_argument("--top", type=_positive, default=20, help="genes to list and draw")
    search.add_argument("--output", default="search", help="writes OUTPUT.tsv, OUTPUT.png and more")

    export = commands.add_parser("export", help="write a matrix as AnnData")
    export.add_argument("output", type=Path, help="an .h5ad file")
    export.add_argument("--results", type=Path, default=Path("results"), help="a finished run")
    export.add_argument("--images", action="store_true", help="a variable for each image, not gene")

    for command in (search, export):
        command.add_argument("--dataset", help="needed where the run has several")
        command.add_argument("--grid", help="such as mesh311; by default the coarsest")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number from 1")
    return int(text)


def run(results: Path, dataset: str | None, grid: str | None, output: Path, images: bool) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name.")
    if not find_spec("anndata"):
        raise InputError('This needs anndata. In the checkout, run: pip install ".[anndata]"')
    data = open_run(results).to_anndata(dataset, grid, by_image=images)
    data.write_h5ad(output)
    variables = "images" if images else "genes"
    print(f"Wrote {data.n_obs} locations by {data.n_vars} {variables} to {output}.")


ENDINGS = {
    "ranking": "tsv",
    "summary": "summary.tsv",
    "terms": "terms.tsv",
    "png": "png",
    "pdf": "pdf",
}
RELEASED_HEADER = b"rank\tgene\tsymbol\tlikeness\n"
HEADER = b"rank\tgene\tsymbol\tlikeness\tmatch\tquery\n"
PRINTED = {"matches": "Matches", "terms": "Predicted terms", "domains": "Domains", "note": "Note"}


def search_run(results: Path, top: int, output: str, **query: Any) -> None:
    paths = {key: f"{output}.{ending}" for key, ending in ENDINGS.items()}
    _refuse_overwriting({key: Path(path) for key, path in paths.items()})
    matches = search(results, **query)
    matches.write(paths)
    pages = (matches.plot(top, index) for index in range(len(matches.summary)))
    save_pages(pages, paths["png"], paths["pdf"])
    _print(matches, top)
    print(f"Wrote {', '.join(paths.values())}.")


def _print(matches: Matches, top: int) -> None:
    for row in matches.summary.to_dict("records"):
        print(f"{row['query']}: {row['verdict']}" + f" in {row['dataset']}" * bool(row["dataset"]))
        for key, title in PRINTED.items():
            if row[key]:
                print(f"  {title}: {row[key]}")
    if list(matches.summary["verdict"]) == [MATCH]:
        print(matches.ranking[:top].drop(columns="query").to_string(index=False))


def _refuse_overwriting(targets: dict[str, Path]) -> None:
    """What an earlier search wrote may be replaced, and nothing else."""
    start = targets["ranking"].read_bytes() if targets["ranking"].is_file() else b""
    earlier = ("ranking", "png") if start.startswith(RELEASED_HEADER) else ()
    for key, path in targets.items():
        if path.exists() and not start.startswith(HEADER) and key not in earlier:
            raise InputError(f"{path} exists, and is no earlier search. Choose another --output.")
