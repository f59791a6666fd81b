"""What version 0.1 wrote stays usable.

data/format1.tar.gz holds its config and its results for `write_study`'s synthetic images, without
figures or work files. It ran with k = 2 and then with k = 3, so the former is left over.
"""

import shutil
import tarfile

import pytest
from support import ROOT, Project, table, write_study

import embryomap as em
from embryomap.errors import InputError


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/data/format1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    write_study(tmp_path).to_csv(tmp_path / "samples.tsv", sep="\t", index=False)
    return Project(tmp_path)


def test_only_what_its_manifest_lists_can_be_removed_as_left_over(released):
    copy = shutil.copytree(released.results / "all", released.results / "submitted")
    files = sorted(copy.rglob("*"))
    released.configure(samples="samples.tsv", mesh={"triangles": [80]}).run("remove_leftovers")
    assert sorted(copy.rglob("*")) == files
    assert [path.name for path in (released.results / "all/mesh60/coclusters").glob("k*")] == ["k2"]


def test_an_edit_of_its_results_is_kept_and_the_rest_is_replaced(released):
    (released.results / "gene_names.tsv").write_text("with my notes")
    released.run("segment")
    kept = [path for path in (released.results / "kept").rglob("*") if path.is_file()]
    assert [path.read_text() for path in kept] == ["with my notes"]
    assert "embryo_id" in table(released.results / "images.tsv")


@pytest.mark.parametrize("use", ["reference", "template"])
def test_its_results_serve_as_a_reference_and_its_mesh_as_a_template(released, use):
    old, new = released.results / "all/mesh60", released.folder / "new/all/mesh60"
    settings = (
        {"reference": "results"}
        if use == "reference"
        else {"mesh": {"template": str(old / "mesh.json")}}
    )
    target = "placement.tsv" if use == "reference" else "matrix.tsv.gz"
    released.configure(samples="samples.tsv", results="new", **settings).run(
        f"new/all/mesh60/{target}"
    )
    assert (new / "mesh.json").read_bytes() == (old / "mesh.json").read_bytes()
    measured = table(new / "matrix.tsv.gz").drop(columns="embryo_id")
    stored = table(old / "matrix.tsv.gz")
    assert list(measured) == list(stored)
    assert measured[["image", "gene"]].equals(stored[["image", "gene"]])
    # That version had another outliner, so the same triangles cover slightly other pixels.
    assert measured.iloc[:, 2:].corrwith(stored.iloc[:, 2:], axis=1).min() > 0.99
    if use == "reference":
        domains = table(old / "coclusters/k3/genes.tsv").set_index("gene")["cluster"]
        placed = table(new / target).set_index("gene")
        assert set(placed["own_rank"]) == {1}
        assert placed["match"].all()
        assert placed["terms_note"].str.startswith("No anatomy terms").all()
        assert list(placed["domain"][["anterior0", "ventral0"]]) == list(
            domains[["anterior0", "ventral0"]]
        )


def test_its_results_open_in_python_unless_they_have_changed(released):
    run = em.open_run(released.results)
    assert run.domains().domains["cluster"].nunique() == 3
    assert set(em.search(run, "even0").ranking["gene"][:2]) == {"even1", "even2"}
    (released.results / "all/mesh60/symbols.tsv").write_text("gene\tsymbol\n")
    with pytest.raises(InputError, match="has changed since its run finished"):
        run.patterns()
