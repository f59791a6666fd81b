"""GMT files that have been through a spreadsheet."""

import pytest

from embryomap.errors import InputError
from embryomap.io.annotations import gene_sets
from embryomap.io.annotations.gene_ids import GeneIds


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Each gene's sets, and each set's title."""
    monkeypatch.setattr(gene_sets, "collect", lambda _, sets_of, titles: (sets_of, titles))

    def read(text):
        (tmp_path / "sets.gmt").write_text(text)
        ((sets_of, titles),) = gene_sets.read_gene_sets(tmp_path / "sets.gmt", GeneIds())
        return {gene: sets for (gene, _), sets in sets_of.items()}, titles

    return read


def test_a_spreadsheets_quotes_are_no_part_of_a_name(read):
    text = '"# a, b"\t\t\n"gap, early"\t"the ""gap"" genes"\t"hb"\t"Ins(1,4)P"\t\t\n\t\t\n'
    assert read(text) == (
        {"hb": {"gap, early"}, "Ins(1,4)P": {"gap, early"}},
        {"gap, early": 'the "gap" genes'},
    )


def test_other_quotes_are_text(read):
    assert read('gap\t"early" genes\thb')[1] == {"gap": '"early" genes'}


@pytest.mark.parametrize("text", ['gap\t"two\nlines"\thb\tKr', 'gap\tna\t"hb\tKr'])
def test_a_quote_that_stays_open_is_refused(read, text):
    with pytest.raises(InputError, match="line 1: a cell starts with a double quote"):
        read(text)


def test_entrez_ids_are_told_from_dates(read):
    assert set(read("a\tna\t36039\t40834\nb\tna\teve")[0]) == {"36039", "40834", "eve"}
    with pytest.raises(InputError, match=r'(?s)line 2: the gene "46267".*"Sep-2"'):
        read("a\tna\teve\tftz\nb\tna\t46267\tSep-2")
