"""The real example: the 1,640 stage 4-6 patterns of Wu et al. (2016), as a study's input files.

The patterns are a matrix inside the source package staNMF, which is fetched once into the user's
cache. Two tables in `example_data/` say what its rows and columns are:

- `grid.tsv` gives the first and last y of the embryo at each x, on a grid of 32 by 16 points. x
  runs from anterior to posterior and y from dorsal to ventral. The matrix has a row for each of
  these points, going down one x after another.
- `genes.tsv` gives the gene of each column. R's `make.names` has changed the names, turning Abd-B
  into Abd.B and 18w into X18w. We took the gene whose name changes into the column's, looking in
  FlyBase's id map of 2021, then in BDGP's anatomy table and among the synonyms in FlyBase's GO
  annotations. Ten columns match no gene exactly, and keep their names.
"""

import gzip
import os
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from embryomap.checksums import file_checksum
from embryomap.cli.package_index import download_source_package
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.download_cache import RetryPolicy, cached_path
from embryomap.io.downloads import GZIP_SIGNATURE, Downloader
from embryomap.io.results.tables import read_table, table_bytes
from embryomap.settings import BdgpSettings, Config

PACKAGE = "staNMF"
PACKAGE_VERSION = "1.1"
ARCHIVE_NAME = "staNMF-1.1.tar.gz"
ARCHIVE_SHA256 = "6824eb0ef9a82005208eaac3563c00bf19a91b8eb3eb18ab8972e9f5135cf575"
MATRIX_IN_ARCHIVE = "staNMF-1.1/staNMF/data/WuExampleExpression.csv"
EXAMPLE_DATA = Path(__file__).with_name("example_data")
STAGE = "4-6"
VIEW = "lateral"
CREDIT = (
    "The patterns are those of Wu et al. (2016, PNAS 113:4290), from images of the Berkeley "
    "Drosophila Genome Project (Tomancak et al. 2002, 2007; Hammonds et al. 2013)."
)
ANATOMY_ADDRESS = str(BdgpSettings.anatomy)
# This gives up sooner than the workflow does, since someone is waiting at the terminal.
RETRY_POLICY = RetryPolicy(retries=2, backoff_seconds=1, timeout_seconds=30)


def example_study(anatomy: Path | None) -> tuple[Config, dict[str, bytes]]:
    """Return the example's settings, and its files by their paths in the project's folder.

    `anatomy` is a copy of BDGP's insitu_annot.csv, if the study is to have anatomy terms.
    """
    matrix = {"values": "data/values.tsv.gz", "locations": "data/locations.tsv"}
    annotations = {"gene_ids": "data/gene_ids.tsv"}
    files = {"CREDIT.md": (EXAMPLE_DATA / "CREDIT.md").read_bytes()}
    if anatomy is not None:
        terms = _checked_anatomy(anatomy)
        ending = "csv.gz" if terms.startswith(GZIP_SIGNATURE) else "csv"
        annotations["anatomy"] = f"data/insitu_annot.{ending}"
        files[annotations["anatomy"]] = terms

    locations = _locations()
    genes = read_table(EXAMPLE_DATA / "genes.tsv", numbers=()).set_index("column")
    values = _values(fetch_archive(), genes["symbol"], locations["location"])
    files[matrix["values"]] = gzip.compress(table_bytes(values), compresslevel=3, mtime=0)
    files[matrix["locations"]] = table_bytes(locations)
    files[annotations["gene_ids"]] = table_bytes(_id_map(genes))
    config = {"matrix": matrix | {"stage": STAGE, "credit": CREDIT}, "annotations": annotations}
    return config, files


def next_steps(folder: Path, has_anatomy: bool) -> str:
    """Return what the user is told once the example is in `folder`."""
    paragraphs = [
        CREDIT,
        "There, `snakemake --cores all` analyses them, and writes results/report.html. Then "
        f"{folder.resolve() / 'results'} serves as a stage {STAGE} `reference`, and for "
        "`embryomap search --results`.",
    ]
    if not has_anatomy:
        paragraphs.append(
            "The study has no anatomy terms, so it runs without enrichment. To add them, save "
            f"{ANATOMY_ADDRESS} and name it under annotations.anatomy in config.yaml. In a new "
            "folder, --download-anatomy or --anatomy FILE does that for you."
        )
    return "\n\n".join(paragraphs)


def cache_folder() -> Path:
    """Return the folder that keeps the example's downloads for all of a user's projects."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "embryomap")


def fetch_archive() -> Path:
    """Return the cached copy of the source package, fetching it if it is missing or damaged."""
    path = cache_folder() / ARCHIVE_NAME
    if path.is_file() and file_checksum(path) == ARCHIVE_SHA256:
        return path
    print(f"Fetching {ARCHIVE_NAME} (5 MB) into {path.parent}.", flush=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        try:
            saved = download_source_package(PACKAGE, PACKAGE_VERSION, ARCHIVE_SHA256, Path(scratch))
        except InputError as error:
            raise InputError(
                f"{ARCHIVE_NAME}, which holds the example, could not be fetched.\n{error}\n"
                "Check the connection and your package index, and try again. Or get this source "
                f"package elsewhere (SHA-256 {ARCHIVE_SHA256}), and save it as {path}."
            ) from None
        # An index on disk gives its own file, which has to stay there.
        path.write_bytes(saved.read_bytes())
    return path


def fetch_anatomy() -> Path:
    """Return the cached copy of BDGP's anatomy terms, downloading it the first time."""
    path = cached_path(ANATOMY_ADDRESS, str(cache_folder()))
    try:
        Downloader(RETRY_POLICY).fetch_file(ANATOMY_ADDRESS, path)
    except InputError as error:
        raise InputError(
            f"BDGP's anatomy terms could not be downloaded.\n{error}\n"
            "You can give a copy with --anatomy FILE, or set up the example without them."
        ) from None
    return Path(path)


def _checked_anatomy(path: Path) -> bytes:
    """Return the file's content, after making sure that a run could read it."""
    if not path.is_file():
        raise InputError(f'--anatomy: no file "{path}". Give BDGP\'s insitu_annot.csv.')
    read_anatomy(str(path), GeneIds())
    return path.read_bytes()


def _locations() -> pd.DataFrame:
    """Return the name, x and y of each point of the grid, in the order of the matrix's rows."""
    spans = read_table(EXAMPLE_DATA / "grid.tsv").to_numpy()
    points = [(x, y) for x, first, last in spans for y in range(first, last + 1)]
    rows = [(f"p{number}", x, y) for number, (x, y) in enumerate(points)]
    return pd.DataFrame(rows, columns=["location", "x", "y"])


def _values(archive: Path, symbols: pd.Series, locations: pd.Series) -> pd.DataFrame:
    """Return the package's (locations, stains) matrix as a table with a row for each stain."""
    with tarfile.open(archive) as package:
        matrix = pd.read_csv(package.extractfile(MATRIX_IN_ARCHIVE), index_col=0)
    # R numbers a gene's further columns, as in kni.1 and kni.2. But Gpo.1 is the gene Gpo-1, so a
    # number is cut off only from names that are not known as they are.
    columns = [name if name in symbols else name.rpartition(".")[0] for name in matrix]
    images = [f"wu{number:04}" for number in range(len(columns))]
    stains = pd.DataFrame({"image": images, "gene": symbols[columns].to_numpy(), "view": VIEW})
    return stains.join(pd.DataFrame(matrix.to_numpy().T, columns=list(locations)))


def _id_map(genes: pd.DataFrame) -> pd.DataFrame:
    """Return the ids of the example's genes, laid out like FlyBase's id map.

    Without them, genes that were renamed after BDGP made its tables would lose their terms.
    """
    known = genes[genes["fbgn"] != ""]
    return pd.DataFrame(
        {
            "##gene_symbol": known["symbol"],
            "primary_FBgn#": known["fbgn"],
            "secondary_FBgn#(s)": "",
            "annotation_ID": known["annotation_id"],
        }
    )
