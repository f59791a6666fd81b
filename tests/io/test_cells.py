"""Cells that a spreadsheet has failed to calculate, or has written in its own way."""

import zipfile

import openpyxl
import pytest
import xlsxwriter

from embryomap.errors import InputError
from embryomap.io.sheets.corrections import read_corrections
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.io.sheets.samples import read_sheet

SHEET = {
    "image": "a.png",
    "gene": "eve",
    "condition": "wt",
    "flip": "",
    "exclude": "",
    "batch": "1",
}
MATRIX = {"image": "a", "gene": "eve", "front": 1, "back": 2}
CORRECTIONS = {"image": "a.png", "flip": "AP", "exclude": ""}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.png").touch()
    return tmp_path


def as_text(folder, row):
    (path := folder / "t.tsv").write_text("\t".join(row) + "\n" + "\t".join(map(str, row.values())))
    return path


def with_openpyxl(folder, row):
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save(path := folder / "t.xlsx")
    return path


def with_xlsxwriter(folder, row, saved=None):
    """It saves 0 with each formula, unless it is given the value."""
    with xlsxwriter.Workbook(path := folder / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, row)
        sheet.write_row(1, 0, row.values())
        for column, value in (saved or {}).items():
            sheet.write_formula(1, list(row).index(column), row[column], None, value)
    return path


def corrections(path):
    samples = read_sheet(as_text(path.parent, SHEET).rename(path.parent / "sheet.tsv"))
    return read_corrections(str(path), samples.assign(embryo_id="a.png"), "./")


@pytest.mark.parametrize(
    ("write", "cell", "message"),
    [
        (with_openpyxl, "=A9", "formula with no saved value"),
        (with_xlsxwriter, "=A9", "formula with no saved value"),
        (with_openpyxl, "#REF!", '"#REF!" is a spreadsheet'),
        *[(as_text, cell, "is a spreadsheet's error") for cell in ("#N/A", "#NAME?", "#BEZUG!")],
    ],
)
def test_a_failed_formula_is_refused_with_its_line(folder, write, cell, message):
    readers = (
        (SHEET, read_sheet),
        (MATRIX, lambda path: read_given_matrix(str(path), None)),
        (CORRECTIONS, lambda path: corrections(path.rename(path.with_stem("c")))),
    )
    for row, read in readers:
        for column in row:
            with pytest.raises(InputError, match=f"line 2.*{message}"):
                read(write(folder, row | {column: cell}))


def test_ages_that_were_never_calculated_do_not_pass_as_a_note(folder):
    with pytest.raises(InputError, match=r"line 2.*age_min.*no saved value"):
        read_sheet(with_openpyxl(folder, SHEET | {"age_min": "=A9"}))


def test_a_saved_value_counts_and_a_failure_in_a_note_does_not(folder):
    row = SHEET | {"flip": '="AP"', "link": "=A9", "remark": "#N/A"}
    assert list(read_sheet(with_xlsxwriter(folder, row, {"flip": "AP"}))["flip"]) == ["AP"]


def test_a_formula_that_excel_has_calculated_may_be_empty_or_zero(folder):
    row = SHEET | {"flip": "=A8", "exclude": "=A9"}
    with zipfile.ZipFile(with_xlsxwriter(folder, row, {"flip": "AP"})) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    with zipfile.ZipFile(path := folder / "calculated.xlsx", "w") as archive:
        for name, data in parts.items():
            archive.writestr(
                name, data.replace(b' fullCalcOnLoad="1"', b"").replace(b">AP<", b"><")
            )
    assert read_sheet(path)[["flip", "exclude"]].to_numpy().tolist() == [["", ""]]


@pytest.mark.parametrize("form", ["{}E+00", "{}.00E+00", "{},00", "{}.0"])
def test_a_formatted_whole_number_is_that_number(folder, form):
    numbers = {"stage": 5, "channel": 2, "exclude": 0}
    row = SHEET | {column: form.format(number) for column, number in numbers.items()}
    assert read_sheet(as_text(folder, row))[list(numbers)].to_numpy().tolist() == [["5", "2", ""]]


@pytest.mark.parametrize(("cell", "size"), [("0,650", "0.65"), ("0.65 µm", "0.65"), ("NA", "")])
def test_a_pixel_size_is_read(folder, cell, size):
    row = SHEET | {"Pixel size (µm)": cell}
    assert list(read_sheet(as_text(folder, row))["pixel_size_um"]) == [size]


@pytest.mark.parametrize("cell", ["650", "0", "-1", "20x"])
def test_an_impossible_pixel_size_is_refused(folder, cell):
    with pytest.raises(InputError, match="line 2: the pixel size"):
        read_sheet(as_text(folder, SHEET | {"pixel_size_um": cell}))


def test_a_mistake_on_a_thousand_lines_is_reported_once_and_hides_no_other(folder):
    rows = [f"img/{n}.png,eve," for n in range(1000)]
    (folder / "t.csv").write_text("\n".join(["image,gene,flip", *rows, "a.png,eve,up"]))
    with pytest.raises(InputError) as error:
        read_sheet(folder / "t.csv")
    flip, missing = str(error.value).splitlines()
    assert 'line 1002: the flip "up"' in flip
    assert 'line 2: no file "img/0.png" (paths are relative' in missing
    assert missing.endswith("999 more (lines 3, 4, 5, 6, 7, 8, 9, 10, 11, ..., 1001).")


@pytest.mark.parametrize("channel", ["2.0", "2E+00"])
def test_a_correction_finds_its_formatted_channel_beside_a_note(folder, channel):
    samples = read_sheet(as_text(folder, SHEET | {"channel": 2})).assign(embryo_id="a.png")
    row = {"image": "a.png", "channel": channel, "exclude": "dim", "Notes": "#N/A"}
    (correction,) = read_corrections(str(as_text(folder, row)), samples, "./").own
    assert (correction.channel, correction.exclude) == ("2", "dim")


@pytest.mark.parametrize("slip", ["wt.", "ｗｔ"])
def test_a_slip_makes_no_second_condition(folder, slip):
    (folder / "m.csv").write_text(f"image,gene,condition,p\na,g,wt,1\nb,g,{slip},1", "utf-8")
    with pytest.raises(InputError, match=r"line 3: .* Use one spelling"):
        read_given_matrix(str(folder / "m.csv"), None)
