import pandas as pd
import pytest

from embryomap.annotations import collect
from embryomap.cocluster.naming import factor_flags
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.annotations.gene_sets import read_transcription_factors

GENES = ["sna", "dl", "Dl"]


@pytest.mark.parametrize(
    "text",
    [
        "sna\ndl\n",
        "\ufeffgene\r\nsna\r\n\r\ndl \r\n",
        "sna, dl",
        "# mine, from FlyBase\nsna\ndl\n",
        "sna\ndl\tRel family\n",
        '"","x"\n"1","sna"\n"2","dl"\n',
        "fbgn\tgene\tfamily\nFBgn0003448\tsna\tC2H2\nFBgn0260632\tdl\tRel\n",
        "My factors\nGene symbol;target\nsna;Dl\ndl;Dl\n",
        "#SUBMITTED ID\tSYMBOL\nCG3956\tsna\nCG6667\tdl\n",
    ],
)
def test_lists_are_read_as_people_save_them(tmp_path, text):
    (path := tmp_path / "factors.txt").write_bytes(text.encode())
    sources = read_transcription_factors(str(path), GeneIds())
    assert factor_flags(GENES, sources) == [True, True, False]


def test_a_workbook_is_read(tmp_path):
    pd.DataFrame({"Symbol": ["sna", "dl"]}).to_excel(path := tmp_path / "factors.xlsx")
    sources = read_transcription_factors(str(path), GeneIds())
    assert factor_flags(GENES, sources) == [True, True, False]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "names no gene"),
        ("TP53\nMYC\n", "names no gene"),
        ("sna\n2-Sep\n", "line 2.*date"),
        ("gene,is_tf\nsna,TRUE\nDl,FALSE\n", "Keep only the rows"),
        pytest.param("sna\n" * 6000, "swapped", id="long"),
    ],
)
def test_what_is_no_such_list_is_refused(tmp_path, text, problem):
    (path := tmp_path / "factors.csv").write_text(text)
    with pytest.raises(InputError, match=problem):
        read_transcription_factors(str(path), GeneIds({"sna": ("FBgn1",)}, {"FBgn1": "sna"}))


def test_the_list_comes_before_go_and_without_either_nothing_is_known():
    go = collect("GO:MF", {("sna",): ["GO:0003700"], ("Dl",): ["GO:0005112"]})
    listed = collect("transcription_factors", {("dl",): ["GO:0003700"]})
    assert factor_flags(GENES, [go]) == [True, False, False]
    assert factor_flags(GENES, [go, listed]) == [False, True, False]
    assert factor_flags(GENES, []) == [None] * 3
    assert factor_flags(["FBgn0260632"], [listed]) == [None]
