"""Sheets, matrices, locations and time courses, saved again as people save them."""

import contextlib
import csv
import datetime
import gzip
import io
import re
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.annotations.timecourse import read_timecourse
from embryomap.io.results.tables import read_table, write_table
from embryomap.io.sheets.labels import bdgp_stage, is_date, parse_stage
from embryomap.io.sheets.matrix import read_given_matrix, read_locations
from embryomap.io.sheets.samples import read_sheet
from embryomap.io.sheets.tables import read_user_table

GENES = [
    "nan",
    "NA",
    "dl",
    "Dl",
    "l(2)gl",
    "beta'COP",
    "βTub56D",
    "Sep2",
    "dec-1",
    "=x",
    'a"b',
    "a,b;c",
]
VALUES = np.random.default_rng(0).random((len(GENES), 4)).round(4)
TABLES = {
    "sheet": [
        ["image", "gene", "stage", "view"],
        *([f"é [{n}].png", g, "4-6", "lateral"] for n, g in enumerate(GENES)),
    ],
    "matrix": [
        ["image", "gene", "p0", "p1", "p2", "p3"],
        *([f"i{n}", g, *VALUES[n]] for n, g in enumerate(GENES)),
    ],
    "locations": [
        ["location", "x", "y"],
        *([f"p{n}", x, -y] for n, (x, y) in enumerate(VALUES[:, :2])),
    ],
    "timecourse": [
        ["gene", "early", "mid", "late", "last"],
        *([g, *VALUES[n]] for n, g in enumerate(GENES)),
    ],
}


def read(kind, path):
    if kind == "sheet":
        return read_sheet(path)[["image", "gene", "stage", "view"]].to_numpy().tolist()
    if kind == "matrix":
        matrix = read_given_matrix(path, None)
        names = matrix.samples[["image", "gene"]].to_numpy().tolist()
        return [name + values for name, values in zip(names, matrix.values.tolist(), strict=True)]
    if kind == "locations":
        return [[name, *place] for name, place in zip(*read_locations(path), strict=True)]
    return read_timecourse(path, GeneIds()).loc[GENES].reset_index().to_numpy().tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for image, *_ in TABLES["sheet"][1:]:
        (folder / image).touch()
    return folder


def save(rows, folder, form):
    header, *body = rows
    if "shouted" in form:
        header = [f" {name.upper()} " for name in header]
    if "decimal commas" in form:
        body = [
            [str(c).replace(".", ",") if isinstance(c, float) else c for c in row] for row in body
        ]
    if "extra column" in form:
        header, body = [*header, "Remarks"], [[*row, "fine, really"] for row in body]
    if "row names" in form:
        header, body = (
            [""] * ("bare" not in form) + header,
            [[n + 1, *row] for n, row in enumerate(body)],
        )
    blank = [[], [""] * len(header)] * ("empty rows" in form)
    rows = (
        [["Study 12, as of May"]] * ("title" in form)
        + blank
        + [header, body[0], *blank, *body[1:], *blank]
    )
    if "xlsx" in form:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
            for cell in book.active[book.active.max_row]:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        book.save(path := folder / "table.xlsx")
        return path
    separator = ";" if "semicolons" in form else "," if "commas" in form else "\t"
    ending = "\r\n" if "CRLF" in form else "\n"
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerows(rows)
    data = text.getvalue().encode("utf-8-sig" if "BOM" in form else "utf-8")
    path = folder / ("table.txt.gz" if "gzip" in form else "table.txt")
    path.write_bytes(gzip.compress(data) if "gzip" in form else data)
    return path


FORMS = [
    *("shouted", "decimal commas", "extra column", "row names", "bare", "empty rows", "title"),
    *("xlsx", "semicolons", "commas", "CRLF", "BOM", "gzip"),
]


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_like_the_clean_file(folder, kind, form):
    forms = {form, "row names"} if form == "bare" else {form}
    assert read(kind, save(TABLES[kind], folder, forms)) == TABLES[kind][1:]


@pytest.mark.parametrize("kind", TABLES)
@given(form=st.sets(st.sampled_from(FORMS)).filter(lambda form: not {"xlsx", "bare"} <= form))
def test_any_mix_of_forms_reads_like_the_clean_file(folder, kind, form):
    assert read(kind, save(TABLES[kind], folder, form)) == TABLES[kind][1:]


@given(st.text(st.sampled_from('imagen\t,;"\n\r 1.'), max_size=60))
def test_any_text_is_read_or_refused_with_a_message(folder, text):
    (path := folder / "any.txt").write_text(f"image,gene,p1\n{text}")
    try:
        assert np.isfinite(read_given_matrix(path, None).values).all()
    except InputError as error:
        assert str(path) in str(error)


@given(st.lists(st.text(st.sampled_from('aN"\t\n=<$ ,'), min_size=1), min_size=1))
def test_text_in_result_tables_comes_back_as_written(folder, genes):
    write_table(pd.DataFrame({"gene": genes, "n": 1}), folder / "out.tsv")
    assert list(read_table(folder / "out.tsv")["gene"]) == genes


def test_rs_row_names_can_be_the_images(tmp_path):
    (tmp_path / "m").write_text('"gene" "p1"\n"a" "eve" 1\n'.replace(" ", "\t"))
    assert list(read_given_matrix(tmp_path / "m", None).samples["image"]) == ["a"]


def test_paths_with_backslashes_and_other_accents_are_found(tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b/é{1}.png").touch()
    (tmp_path / "s.csv").write_text(
        unicodedata.normalize("NFD", "image,gene\na b\\é{1}.png, eve \n")
    )
    assert read_sheet(tmp_path / "s.csv")[["path", "gene"]].to_numpy().tolist() == [
        [f"{tmp_path}/a b/é{{1}}.png", "eve"]
    ]


def test_all_of_a_sheets_problems_come_at_once(tmp_path):
    (tmp_path / "a.png").touch()
    rows = ["a.png,eve,4-6,", "./a.png,ftz,4-6,", "gone.png,,04-Jun,up", "a2.png,2-Sep,,"]
    (tmp_path / "s.csv").write_text("\n".join(["My title", "image,gene,stage,flip", *rows]))
    with pytest.raises(InputError) as caught:
        read_sheet(tmp_path / "s.csv")
    for problem in (
        "line 4: .* already listed on line 3",
        'line 5: no file "gone.png"',
        "line 5: the gene is empty",
        'line 5: the stage "04-Jun" looks like a date',
        'line 5: the flip "up"',
        'line 6: the gene "2-Sep"',
    ):
        assert re.search(problem, str(caught.value))


def test_a_date_cell_is_named(folder):
    rows = [TABLES["sheet"][0], [TABLES["sheet"][1][0], "eve", datetime.datetime(2026, 4, 6), ""]]
    with pytest.raises(InputError, match=r"line 2: the stage .* looks like a date"):
        read_sheet(save(rows, folder, {"xlsx"}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"image,gene,p1,p2\na,g,-1,x\nb,g,NA,1",
            '(?s)line 2.*negative.*"x" is not a number.*line 3.*missing',
        ),
        (b"image\tgene\tp1\na\tg\t1,234", "may group thousands"),
        (b"image;gene;p1;p2\na;g;1,5;2.5", "other cells use a decimal point"),
        (b"image,gene,p1\na,g,1,5\nb,g,2", "line 2: 4 cells"),
        (b'image,gene,p1\na,"g,1\nb,h",2', "line 2: a cell starts with a double quote"),
        (b"image,gene,p1,p1\na,g,1,2", '"p1" appears 2 times'),
        (b"image,gene,p1,p2,p3,age\na,g,1,2,3,4", '"age" holds numbers'),
        (b"image,gene,condition,p1\na,g,WT,1\nb,g,wt,1", "differ only in case"),
        ("image,gene,p1\na,é,1".encode("cp1252"), "not UTF-8"),
        (b"image,gene,exclude,p1\na,g,NA,1", "would leave the row out"),
        (b"image,gene,stage,p1\na,g,4/6,1", "looks like a date"),
        (b"image,p1\na,1", 'no column "gene"'),
        (b"image,gene,p1\n", "no rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_in_a_matrix_is_named(tmp_path, content, message):
    (tmp_path / "m.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_given_matrix(tmp_path / "m.csv", None)


def test_columns_are_matched_to_locations_by_name(tmp_path):
    (tmp_path / "m").write_text("image,gene,P2,age,p1\na,g,2,9,1")
    (tmp_path / "l").write_text("location,x,y\np1,0,0\np2,1,0")
    assert read_given_matrix(tmp_path / "m", tmp_path / "l").values.tolist() == [[1, 2]]
    (tmp_path / "l").write_text("location,x,y\np1,0,0\np3,1,0")
    with pytest.raises(
        InputError, match=r'(?s)no column for the location "p3".*"P2" is not listed'
    ):
        read_given_matrix(tmp_path / "m", tmp_path / "l")


def test_a_bad_first_row_of_a_time_course_is_not_taken_for_its_header(tmp_path):
    (tmp_path / "t").write_text("name,a,b,c\neve,NA,1,2\nftz,1,2,3\nh,1,2,3")
    with pytest.raises(InputError, match="line 2"):
        read_timecourse(tmp_path / "t", GeneIds())


@pytest.mark.parametrize(
    "text", ["4-6", "4–6", "stage 4-6", "Stage4-6", "st. 4 - 6", "stages 4 to 6"]
)
def test_one_stage_has_many_spellings(text):
    assert parse_stage(text) == "4-6"


def test_other_stages_keep_their_labels_and_find_their_range():
    labels = ["5", "NC14", "nc9", "13-14", "6-7", "early/25°C"]
    assert list(map(parse_stage, labels)) == ["5", "nc14", "nc9", "13-14", "6-7", "early/25°C"]
    assert list(map(bdgp_stage, labels)) == ["4-6", "4-6", "1-3", "13-16", None, None]


def test_dates_are_told_from_genes():
    assert all(map(is_date, ["04-Jun", "2-Sep", "Sep-02", "1-Dec", "6/4/2026", "04. Okt", "46177"]))
    assert not any(
        map(is_date, ["Sep2", "dec-1", "mar", "10-4", "14-3-3zeta", "4-6", "Oct-TyrR", "18w"])
    )


def test_a_merged_cell_holds_for_each_of_its_rows(folder):
    book = openpyxl.load_workbook(path := save(TABLES["sheet"][:4], folder, {"xlsx", "title"}))
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("C3:C5")
    book.save(path)
    assert read("sheet", path) == TABLES["sheet"][1:4]


def test_a_far_formatted_cell_and_an_unnamed_column_change_nothing(folder):
    book = openpyxl.load_workbook(path := save(TABLES["sheet"][:3], folder, {"xlsx"}))
    book.active["E2"] = book.active["E3"] = "checked"
    book.active["XFD200"].number_format = "0.0"
    book.save(path)
    assert read("sheet", path) == TABLES["sheet"][1:3]


def test_a_workbooks_cells_keep_their_lines_and_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("empty")
    cells = [2, 2.5, 1e-7, True, "007", "#N/A", None, datetime.datetime(2026, 4, 6)]
    for column, value in enumerate(cells, 2):
        book.active.cell(3, column, f"c{column}")
        book.active.cell(5, column, value)
    book.save(path := tmp_path / "T.XLSX")
    row = read_user_table(path, ["c2"]).cells.loc[5]
    assert list(row) == ["2", "2.5", "1e-07", "True", "007", "#N/A", "", "2026-04-06 00:00:00"]


def test_a_value_in_the_far_corner_of_a_workbook_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "gene"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="past the limit of 50,000,000 cells"):
        read_user_table(path, ["gene"])


def test_a_damaged_workbook_is_refused_or_read_whole(folder):
    data = (path := save(TABLES["matrix"], folder, {"xlsx"})).read_bytes()
    for at in range(0, len(data), 97):
        path.write_bytes(data[:at] + b"\xff" * 4 + data[at + 4 :])
        with contextlib.suppress(InputError):
            assert read("matrix", path) == TABLES["matrix"][1:], at


@pytest.mark.parametrize("separator", "\t,;")
def test_a_wide_matrix_at_full_precision_is_read(tmp_path, separator):
    values = np.random.default_rng(0).random((2, 7500))
    table = pd.DataFrame(values).add_prefix("p").assign(image=["a", "b"], gene="eve")
    table.to_csv(tmp_path / "m", sep=separator, index=False)
    assert np.array_equal(read_given_matrix(tmp_path / "m", None).values, values)


def genes_of(kind, folder, genes):
    rows = [f"i{n},{gene},1,2,3" for n, gene in enumerate(genes)]
    (path := folder / "genes.csv").write_text("\n".join(["image,gene,p1,p2,p3", *rows]))
    if kind == "matrix":
        return set(read_given_matrix(path, None).samples["gene"])
    return set(read_timecourse(path, GeneIds()).index)


@pytest.mark.parametrize("kind", ["matrix", "timecourse"])
def test_integers_are_entrez_ids_where_most_genes_are(folder, kind):
    genes = {"36039", "40834", "3771877", "eve"}
    assert genes_of(kind, folder, genes) == genes
    with pytest.raises(InputError, match=r'"2-Sep".*date'):
        genes_of(kind, folder, [*genes, "2-Sep"])


@pytest.mark.parametrize("kind", ["matrix", "timecourse"])
@pytest.mark.parametrize("date", ["Sep-2", "Dec-1", "9/2", "46267.0", "46267", "2.9.", "9月2日"])
def test_a_date_among_symbols_is_no_gene(folder, kind, date):
    with pytest.raises(InputError, match=rf'line 5: the gene "{date}".*date'):
        genes_of(kind, folder, ["eve", "dec-1", "Sep2", date])


def test_a_batch_is_no_location(tmp_path):
    (tmp_path / "m").write_text("image,gene,Batch,head,tail\na,g,7,1,2")
    assert read_given_matrix(tmp_path / "m", None).locations == ["head", "tail"]
