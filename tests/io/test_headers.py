"""Columns under the names that people give them."""

import openpyxl
import pytest

from embryomap.errors import InputError
from embryomap.io.sheets.matrix import read_given_matrix
from embryomap.io.sheets.samples import read_sheet


@pytest.fixture
def write(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "b").touch()

    def write(*lines, name="table.csv"):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


@pytest.fixture(params=["sheet", "matrix"])
def read(request, write):
    def read(header, *rows):
        if request.param == "sheet":
            return read_sheet(write(header, *rows))
        path = write(f"{header},p1,p2", *(f"{row},1,2" for row in rows))
        return read_given_matrix(path, None).samples

    return read


@pytest.mark.parametrize(
    "header",
    [
        "image,gene,Stages,Genotype,excluded,Batches",
        "File,Gene name,stage(s),conditions,Exclude?,batch_id",
        "file_name,GeneSymbol,Embryo stage,GENOTYPES,Exclusion,Batch No.",
        "Images,genes,staged,condition,exclude,Batch",
    ],
)
def test_plain_variants_read_like_the_names_themselves(read, header):
    rows = "a,eve,5,wt,,1", "b,ftz,6,bcd,torn,2"
    samples = read(header, *rows)
    assert samples.equals(read("image,gene,stage,condition,exclude,batch", *rows))
    assert list(samples["sheet:batch"]) == ["1", "2"]


def test_beside_the_column_itself_a_variant_is_a_note(read):
    samples = read("image,gene,condition,Genotype,treatment", "a,eve,wt,OreR,heat")
    columns = ["condition", "sheet:Genotype", "sheet:treatment"]
    assert list(samples[columns].iloc[0]) == ["wt", "OreR", "heat"]


@pytest.mark.parametrize(
    ("header", "column"),
    [
        *(("stgae", "stage"), ("stage_approx", "stage"), ("veiw", "view"), ("chanel", "channel")),
        *(("treatment", "condition"), ("Genotpye", "condition"), ("conditon", "condition")),
        *(("include", "exclude"), ("exlcuded", "exclude"), ("staining batch", "batch")),
    ],
)
def test_a_lookalike_stops_until_it_is_marked_as_a_note(read, header, column):
    with pytest.raises(InputError, match=f'line 1: .*to "{column}".*to "note: {header}"'):
        read(f"image,gene,{header}", "a,eve,5")
    assert list(read(f"image,gene,note: {header}", "a,eve,5")[f"sheet:note: {header}"]) == ["5"]


def test_ordinary_notes_are_not_asked_about(read):
    notes = "date,reviewer,review,phenotype,storage,probe,slide,image quality,stage notes,age,stain"
    samples = read(f"image,gene,{notes}", "a,eve" + ",x" * 11)
    assert [name for name in samples if ":" in name] == [f"sheet:{n}" for n in notes.split(",")]


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        ("genotype,conditions", '"genotype" and "conditions" could each be "condition"'),
        ("genotype,treatment", '"treatment" resembles'),
        ("genotype,viewed", '"viewed" holds yes or no'),
    ],
)
def test_a_variant_in_doubt_is_not_taken(read, headers, message):
    with pytest.raises(InputError, match=message):
        read(f"image,gene,{headers}", "a,eve,wt,yes")


@pytest.mark.parametrize("header", ["exclude", "excluded"])
@pytest.mark.parametrize("answers", ["FALSE TRUE", "no yes", "0 1", "F T", "FALSCH WAHR"])
def test_only_a_yes_excludes(read, header, answers):
    no, yes = answers.split()
    assert list(read(f"image,gene,{header}", f"a,eve,{no}", f"b,eve,{yes}")["exclude"]) == ["", yes]


@pytest.mark.parametrize("header", ["flip", "flipped"])
@pytest.mark.parametrize("flip", ["inverted", "_Inverted", "TRUE", "no", "1"])
def test_a_flip_must_name_its_axis(write, header, flip):
    with pytest.raises(InputError, match="the flip"):
        read_sheet(write(f"image,gene,{header}", f"a,eve,{flip}"))


def test_a_flip_and_an_exclusion_are_read_under_variants(write):
    path = write("File,Genes,flipped,excluded,note: use", "a,eve,AP_inverted,no,x", "b,h,,yes,")
    assert list(read_sheet(path)["flip"]) == ["AP", ""]
    assert list(read_sheet(path)["exclude"]) == ["", "yes"]


@pytest.mark.parametrize(
    ("names", "values"), [("ch1,ch2,ch3", "1,2,3"), ("state,side_view,head", "0.5,1e-3,2")]
)
def test_locations_may_resemble_a_column(write, names, values):
    matrix = read_given_matrix(write(f"image,gene,Stages,{names}", f"a,eve,5,{values}"), None)
    assert matrix.locations == names.split(",")
    assert list(matrix.samples["stage"]) == ["5"]


def test_listed_locations_may_have_any_name(write):
    locations = write("location,x,y", "views,0,0", "state,1,0", name="locations")
    matrix = read_given_matrix(write("image,gene,Views,state", "a,eve,1,2"), locations)
    assert matrix.values.tolist() == [[1, 2]]


def test_flags_in_a_matrix_are_no_locations(write):
    path = write("image,gene,flipped,excluded,head,tail", "a,eve,1,0,3,4")
    assert read_given_matrix(path, None).values.tolist() == [[3, 4]]


def test_a_legend_on_another_worksheet_is_not_the_sheet(write, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Gene name", "Genotype"])
    sheet = book.create_sheet()
    sheet.append(["File", "Genes"])
    sheet.append(["a", "eve"])
    book.save(tmp_path / "s.xlsx")
    assert list(read_sheet(tmp_path / "s.xlsx")["gene"]) == ["eve"]
