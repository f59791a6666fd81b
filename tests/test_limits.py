"""The limits are those that the docs state, and input past them is refused unloaded."""

import gzip
import tracemalloc

import openpyxl
import pytest
from support import ROOT

from embryomap import limits
from embryomap.errors import InputError
from embryomap.io.sheets.tables import read_export, read_user_table


def test_the_docs_and_the_schema_state_the_codes_limits():
    stated = {
        "MOST_PIXELS": f"| Pixels in an image | {limits.MOST_PIXELS / 1e6:g} million;",
        "MOST_PLANE_BYTES": f" {limits.MOST_PLANE_BYTES / 1e9:g} GB for all channels of one plane",
        "MOST_STACK_BYTES": f" {limits.MOST_STACK_BYTES / 1e9:g} GB for a decoded stack",
        "MOST_TRIANGLES_ASKED": f"`mesh.triangles` | {limits.MOST_TRIANGLES_ASKED:,} |",
        "MOST_LOCATIONS": f"a saved mesh | {limits.MOST_LOCATIONS:,} |",
        "MOST_NETWORK_GENES": f"| Genes in a dataset | {limits.MOST_NETWORK_GENES:,} |",
        "MOST_TABLE_ROWS": f" {limits.MOST_TABLE_ROWS:,} rows",
        "MOST_TABLE_CELLS": f" {limits.MOST_TABLE_CELLS / 1e6:g} million cells",
        "MOST_TABLE_BYTES": f" {limits.MOST_TABLE_BYTES / 1e9:g} GB unpacked",
        "MOST_LINE_CHARACTERS": f" {limits.MOST_LINE_CHARACTERS / 1e6:g} million characters",
    }
    assert set(stated) == set(filter(str.isupper, vars(limits)))
    manual = (ROOT / "docs/inputs.md").read_text()
    assert [text for text in stated.values() if text not in manual] == []
    assert (
        f"Up to {limits.MOST_PIXELS / 1e6:g} megapixels an image, "
        f"{limits.MOST_TRIANGLES_ASKED:,} triangles, {limits.MOST_LOCATIONS:,} locations, "
        f"and {limits.MOST_NETWORK_GENES:,} genes a dataset."
    ) in (ROOT / "README.md").read_text()


def read(path):
    return read_user_table(path, ("image", "gene")).cells


def test_three_million_rows_are_refused(tmp_path):
    (path := tmp_path / "t.gz").write_bytes(gzip.compress(b"image,gene\n" + b"a,g\n" * 3_000_000))
    with pytest.raises(InputError, match="limit of 1,048,576 rows"):
        read(path)


@pytest.mark.parametrize(
    ("piece", "message"),
    [(b"1," * 49_999 + b"1\n", "50,000,000 cells"), (b"x" * 100_000, "10,000,000 characters")],
    ids=["cells", "line"],
)
def test_a_refusal_takes_little_memory(tmp_path, piece, message):
    (path := tmp_path / "t.gz").write_bytes(gzip.compress(piece) * 1100)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    ("limit", "enough", "too_few"), [("ROWS", 4, 3), ("CELLS", 8, 7), ("BYTES", 10**5, 20)]
)
def test_each_limit_holds_for_text_and_workbooks(
    tmp_path, monkeypatch, name, limit, enough, too_few
):
    rows = [["image", "gene"], *[["a", "eve"]] * 3]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, f"MOST_TABLE_{limit}", enough)
    assert len(read(tmp_path / name)) == 3
    monkeypatch.setattr(limits, f"MOST_TABLE_{limit}", too_few)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / name)


def test_an_export_with_escapes_has_the_same_limits(tmp_path, monkeypatch):
    (path := tmp_path / "t").write_text("a,\\N\n" * 4)
    monkeypatch.setattr(limits, "MOST_TABLE_ROWS", 3)
    with pytest.raises(InputError, match="limit of 3 rows"):
        read_export(path, any)


def test_short_rows_count_as_wide_as_their_header(tmp_path):
    (path := tmp_path / "t").write_text("image,gene" + "," * 10_000 + "\na,g" * 6000)
    with pytest.raises(InputError, match="50,000,000 cells"):
        read(path)
