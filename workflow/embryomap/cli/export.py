"""`embryomap export`: a matrix as AnnData."""

from pathlib import Path

from embryomap.errors import InputError
from embryomap.store.cells import read_cells
from embryomap.store.matrix import read_matrix
from embryomap.store.run import Run


def run(results: Path, dataset: str | None, grid: str | None, output: Path, images: bool) -> None:
    try:
        from embryomap.store.anndata import to_anndata
    except ModuleNotFoundError:
        raise InputError(
            'This needs anndata. In the checkout, run: pip install ".[anndata]"'
        ) from None
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name.")
    folder = Run.open(results).grid_folder(dataset, grid)
    data = to_anndata(
        read_matrix(folder / "matrix.tsv.gz"), read_cells(folder / "cells.json"), by_image=images
    )
    data.write_h5ad(output)
    variables = "images" if images else "genes"
    print(f"Wrote {data.n_obs} locations by {data.n_vars} {variables} to {output}.")
