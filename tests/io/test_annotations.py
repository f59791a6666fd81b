import gzip
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from embryomap.annotations import restrict
from embryomap.enrichment import atlas, coverage
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import GeneIds, read_gene_ids
from embryomap.io.annotations.gene_ontology import read_gene_ontology
from embryomap.io.annotations.gene_sets import read_gene_sets
from embryomap.io.annotations.sources import write_annotations
from embryomap.io.annotations.timecourse import read_timecourse
from embryomap.io.results.tables import read_table, write_table

OBO = "format-version: 1.2\n" + "".join(
    f"\n[Term]\nid: GO:{number}\nname: term {number}\nnamespace: biological_process\n{extra}"
    for number, extra in enumerate([
        "", "", "",
        "alt_id: GO:30\nis_a: GO:0\nrelationship: part_of GO:1\nrelationship: regulates GO:2\n",
        "is_obsolete: true\nreplaced_by: GO:1\n",
        "is_obsolete: true\n",
        "is_obsolete: true\nreplaced_by: GO:4 ! term 4\n",
        "is_obsolete: true\nreplaced_by: GO:2\nreplaced_by: GO:6\nreplaced_by: GO:5\n",
        "is_obsolete: true\nreplaced_by: GO:8\nconsider: GO:0\n",
    ])
)  # fmt: skip
ID_MAP = [
    ["dl", "Dmel", "FBgn0000001", "FBgn0000009,FBgn0000008", "CG1", "CG9,CG2"],
    ["Dl", "Dmel", "FBgn0000002", "FBgn0000008", "CG2", ""],
    ["betaTub56D", "Dmel", "FBgn0000003", "", "CG3", ""],
    ["Dsim\\dl", "Dsim", "FBgn0000004", "", "GD1", ""],
]


def gaf(rows, version="2.2", taxon=7227):
    return f"!gaf-version: {version}\n" + "".join(
        f"FB\t{gene}\t{gene}\t{qualifier}\tGO:{term}\tPMID:1\t{evidence}\t\tP\t\t\tgene\ttaxon:{taxon}\t20200101\tFB\t\t\n"
        for gene, qualifier, term, evidence in rows
    )


def written(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return str(path)


def terms_of(source, genes):
    terms = restrict(source, genes)
    return {
        g: [terms.terms[t] for t in row.nonzero()[0]]
        for g, row in zip(genes, terms.incidence.toarray(), strict=True)
    }


@pytest.mark.parametrize(
    ("version", "plain", "negated"),
    [("2.0", "", "NOT"), ("2.1", "", "NOT"), ("2.2", "enables", "NOT|enables")],
)
@pytest.mark.parametrize(("suffix", "ending"), [("", "\n"), (".gz", "\r\n")])
def test_go_terms_are_propagated_filtered_and_mapped(
    tmp_path, version, plain, negated, suffix, ending
):
    rows = [("alt", plain, 30, "IDA"), ("not", negated, 0, "IDA"), ("nd", plain, 0, "ND")]
    rows += [
        ("replaced", plain, 4, "IEA"),
        ("obsolete", plain, 5, "IDA"),
        ("unknown", plain, 99, "IDA"),
    ]
    obo = written(tmp_path / f"go.obo{suffix}", OBO.replace("\n", ending))
    process = read_gene_ontology(
        obo,
        written(tmp_path / f"a.gaf{suffix}", gaf(rows, version).replace("\n", ending)),
        GeneIds(),
    )[0]
    found = terms_of(process, [row[0] for row in rows])
    assert {gene: terms for gene, terms in found.items() if terms} == {
        "alt": ["GO:0", "GO:1", "GO:3"],
        "replaced": ["GO:1"],
    }


def test_replacements_are_followed_to_their_ends(tmp_path):
    rows = [("chain", "", 6, "IDA"), ("split", "", 7, "IDA"), ("loop", "", 8, "IDA")]
    files = written(tmp_path / "a.obo", OBO), written(tmp_path / "a.gaf", gaf(rows))
    assert terms_of(read_gene_ontology(*files, GeneIds())[0], ["chain", "split", "loop"]) == {
        "chain": ["GO:1"],
        "split": ["GO:1", "GO:2"],
        "loop": [],
    }


def test_dropped_annotations_and_poor_coverage_are_counted_and_told(tmp_path):
    rows = [("a", "", 0, "IDA"), ("a", "", 5, "IDA"), ("a", "", 5, "IEA"), ("a", "", 7, "IDA")]
    rows += [("b", "", 99, "IDA"), ("b", "NOT", 5, "IDA"), ("c", "", 8, "IDA")]
    rows += [("elsewhere", "", 5, "IDA"), ("d", "", 0, "IDA")]
    files = written(tmp_path / "a.obo", OBO), written(tmp_path / "a.gaf", gaf(rows))
    write_annotations(read_gene_ontology(*files, GeneIds())[:1], parsed := f"{tmp_path}/gaf.npz")
    samples = pd.DataFrame({"dataset": ["poor"] * 3 + ["good"], "stage": "", "gene": list("abcd")})
    write_table(coverage.coverage_table(samples, {"gaf": parsed}, {}), tmp_path / "coverage.tsv")
    table = read_table(tmp_path / "coverage.tsv")
    counts = table[["dataset", "n_annotated", "n_dropped"]].to_numpy().tolist()
    assert counts == [["good", 1, 0], ["poor", 1, 3]]

    few, dropped = coverage.coverage_warnings(table)
    assert "GO:BP annotates only 1 of 3 genes in poor" in few
    assert "GO:BP dropped 3 of the genes' annotations in poor" in dropped
    assert coverage.coverage_warnings(table.drop(columns="n_dropped")) == [few]
    run = SimpleNamespace(read=lambda _: table)
    told = {n: list(atlas.findings(SimpleNamespace(run=run, name=n)))[1:] for n in ("good", "poor")}
    assert told == {"good": [], "poor": [s.replace(" in poor", "") for s in (few, dropped)]}


def test_swapped_and_foreign_files_are_named(tmp_path):
    obo, rows = written(tmp_path / "a.obo", OBO), [("a", "", 0, "IDA")]
    fly, human = (
        written(tmp_path / "a.gaf", gaf(rows)),
        written(tmp_path / "h.gaf", gaf(rows, taxon=9606)),
    )
    for arguments, message in (
        ((fly, fly), "this is a GAF"),
        ((obo, obo), "this is an OBO"),
        ((obo, human), "human"),
    ):
        with pytest.raises(InputError, match=message):
            read_gene_ontology(*arguments, GeneIds())
    for reader in (lambda path, _: read_gene_ids(path), read_anatomy, read_gene_sets):
        for path in (obo, fly):
            with pytest.raises(InputError, match="swapped"):
                reader(path, GeneIds())


@pytest.mark.parametrize("columns", [5, 6])
def test_one_gene_has_many_names(tmp_path, columns):
    rows = ["\t".join(row if columns == 6 else [row[0], *row[2:]]) for row in ID_MAP]
    ids = read_gene_ids(
        written(tmp_path / "ids.tsv", "\n".join(["## FlyBase", "", *rows, "## Finished"]))
    )
    assert {ids.resolve([name]) for name in ("dl", "CG1", "cg9", "FBgn0000009", "FBGN0000001")} == {
        "FBgn0000001"
    }
    assert [ids.resolve([name]) for name in ("Dl", "CG2", "βTub56D")] == [
        "FBgn0000002",
        "FBgn0000002",
        "FBgn0000003",
    ]
    assert [len(ids.candidates(name)) for name in ("FBgn0000008", "DL", "GD1")] == [2, 0, 0]


def test_anatomy_terms_belong_to_their_stage(tmp_path):
    path = written(
        tmp_path / "a.csv",
        '"nan","CG1","",2,"gap"\n"nan","CG1","",2,"gap"\n"nan","CG1","",6,"gut, mid"\n',
    )
    found = {
        source.stage: terms_of(source, ["nan"])["nan"] for source in read_anatomy(path, GeneIds())
    }
    assert {stage: terms for stage, terms in found.items() if terms} == {
        "4-6": ["gap"],
        "13-16": ["gut, mid"],
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "mysql.csv",
            '"a","CG1",\\N,2,"the \\"gap\\", too"\n"a","CG1",\\N,2,\\N\n"a","CG1",\\N,\\N,"yolk"\n'
            '"b","CG2",\\N,2,"Dsim\\\\Notch"\n"b","CG2",\\N,6,"two\\\nlines, late"\n',
        ),
        ("mysql.tsv", 'a\tCG1\t\\N\t2\tthe "gap", too\nb\tCG2\t\\N\t2\tDsim\\\\Notch\n'),
        ("saved.csv", 'a,CG1,\\N,2,"the ""gap"", too"\na,CG1,,2,\\N\nb,CG2,\\N,2,Dsim\\Notch\n'),
        (
            "semicolons.csv",
            'symbol;CG;FBgn;stage;term\na;CG1;\\N;2;"the ""gap"", too"\nb;CG2;;2;Dsim\\Notch\n',
        ),
        ("book.xlsx", 'a;CG1;\\N;2;the "gap", too\na;CG1;;2;\\N\nb;CG2;\\N;2;Dsim\\Notch'),
    ],
)
def test_anatomy_reads_the_same_from_mysql_and_from_a_spreadsheet(tmp_path, name, text):
    path = written(tmp_path / name, text)
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for line in text.splitlines():
            book.active.append(line.split(";"))
        book.save(path)
    source = read_anatomy(path, GeneIds())[1]
    assert terms_of(source, ["a", "b"]) == {"a": ['the "gap", too'], "b": ["Dsim\\Notch"]}
    assert [names[0] for names in source.genes] == ["CG1", "CG2"]


def test_gene_sets_resolve_their_names(tmp_path):
    ids = read_gene_ids(written(tmp_path / "ids", "\n".join(map("\t".join, ID_MAP))))
    (sets,) = read_gene_sets(
        written(tmp_path / "a.gmt", "one\tna\tdl\tCG1\tmine\t\r\n\ntwo\tTwo\tDl\n"), ids
    )
    assert terms_of(sets, ["FBgn0000001", "FBgn0000002", "mine"]) == {
        "FBgn0000001": ["one"],
        "FBgn0000002": ["two"],
        "mine": ["one"],
    }


@pytest.mark.parametrize(
    ("id_map", "obo"), [("fbgn_annotation_ID", "go-basic"), ("fbgn_annotation_ID_2018", "go-2012")]
)
def test_every_real_annotation_file_is_read(shared, id_map, obo):
    folder = shared / "annotations"
    ids = read_gene_ids(f"{folder}/{id_map}.tsv.gz")
    twist = ids.resolve(["twi"])
    assert twist == ids.resolve(["CG2956"]) == "FBgn0003900"
    assert not any("\\" in symbol for symbol in ids.symbols.values())
    process = read_gene_ontology(f"{folder}/{obo}.obo.gz", f"{folder}/gene_association.fb.gz", ids)[
        0
    ]
    assert "GO:0007498" in terms_of(process, [twist])[twist]
    assert "mesoderm" in " ".join(
        terms_of(read_anatomy(f"{folder}/insitu_annot.csv.gz", ids)[1], [twist])[twist]
    )
    assert read_timecourse(f"{folder}/embryo_timecourse.tsv.gz", ids).loc[twist].shape == (12,)
