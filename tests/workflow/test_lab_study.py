"""A lab's study with awkward names, two conditions and a reference, from run to atlas."""

import json
import shutil
from pathlib import Path

import anndata
import networkx as nx
import openpyxl
import pandas as pd
import pytest
from lab_support import NAMES, VENTRAL
from PIL import Image
from support import table

from embryomap import search
from embryomap.checksums import file_checksum
from embryomap.cli.main import main
from embryomap.imaging.embryo import Rejection
from embryomap.measure import channel_files
from embryomap.measure.outlining import outline_file

pytestmark = pytest.mark.xdist_group("lab")


def test_curation_reaches_the_image_list(lab):
    images = pd.read_csv(lab.results / "images.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert list(images["reason"][images["status"] == "rejected"].str[:9]) == ["torn", "no embryo"]
    assert set(images["term"]) == {"007"}


def test_domains_are_fitted_on_the_control_and_conditions_compared(grid):
    assert set(table(grid / "coclusters/k3/genes.tsv")["condition"]) == {"WT"}
    summary = table(grid / "conditions/summary.tsv")
    assert dict(zip(summary["gene"], summary["differs"], strict=True)) == {
        "even0": False,
        "ventral0": True,
    }
    assert len(table(grid / "gene_matrix.tsv.gz").query("gene == 'ventral0'")) == 2


def test_more_clusters_than_genes_are_not_fitted(grid):
    assert not (grid / "coclusters/k400").exists()
    assert "need at least 400" in table(grid / "coclusters/summary.tsv")["reason"].iloc[-1]


def test_a_ventral_gene_peaks_at_the_ventral_end_of_its_profile(grid):
    profile = table(grid / "gene_profiles.tsv.gz").query("gene == 'nan' and axis == 'DV'")
    assert profile.set_index("percent")["mean"].idxmax() > 80


def test_genes_are_placed_on_the_references_mesh_and_domains(lab, grid):
    reference = json.loads((lab.results / "provenance.json").read_text())["config"]["reference"]
    assert file_checksum(grid / "mesh.json") == file_checksum(
        f"{reference}/4-6_lateral/mesh150/mesh.json"
    )
    placed = table(grid / "placement.tsv").query("condition == 'WT'").set_index("symbol")
    theirs = table(f"{reference}/4-6_lateral/mesh150/coclusters/k3/genes.tsv").set_index("gene")[
        "cluster"
    ]
    for gene in ("ventral0", "even1"):
        assert int(placed.loc[gene, "domain"]) == theirs[gene]
        assert int(placed.loc[gene, "own_rank"]) <= 3
    assert placed.loc["Sep2", "nearest"].startswith("anterior")


def test_a_dataset_with_no_usable_image_does_not_stop_the_others(lab):
    reference = Path(
        json.loads((lab.results / "provenance.json").read_text())["config"]["reference"]
    )
    assert table(reference / "9-10_lateral/mesh150/matrix.tsv.gz").empty
    assert "nrichment" not in (reference / "report.html").read_text().partition("<script")[0]


def test_provenance_holds_the_inputs_checksums(lab):
    recorded = json.loads((lab.results / "provenance.json").read_text())["sha256"]
    for name in ("s.csv", "sets.gmt", "img/even0_0.png"):
        assert recorded[name] == file_checksum(lab.folder / name)


def test_text_stays_text_in_tables_graphml_and_workbook(lab, grid):
    names = set(NAMES.values())
    assert names <= set((grid / "network/modules.tsv").read_text().replace("\n", "\t").split("\t"))
    assert names <= set(nx.read_graphml(grid / "network/network.graphml"))
    book = openpyxl.load_workbook(lab.results / "tables.xlsx")
    cells = [
        cell for row in book["images"].iter_rows() for cell in row if cell.value in {*names, "007"}
    ]
    assert {cell.value for cell in cells} == {*names, "007"}
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_snakemakes_own_report_has_captions_and_categories(lab, tmp_path):
    lab.run("--report", str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text()
    assert "Edges and connected genes against lambda" in page
    assert "Conditions" in page


def test_search_ranks_by_gene_and_by_photograph(lab, tmp_path):
    common = ["search", "--results", str(lab.results), "--output", str(tmp_path / "out")]
    main([*common, "--gene", "CG2328"])
    assert set(table(tmp_path / "out.tsv")["symbol"][:2]) == {"even0", "even2"}
    Image.open(lab.folder / "img/ventral0_0.png").rotate(180).save(tmp_path / "new.png")
    main([*common, "--image", str(tmp_path / "new.png"), "--flip", "AP_DV"])
    assert set(table(tmp_path / "out.tsv")["symbol"][:3]) == set(VENTRAL)
    with pytest.raises(SystemExit, match='It has "Sep2"'):
        main([*common, "--gene", "sep2"])


def test_the_matrix_exports_to_anndata(lab, grid, tmp_path):
    main(["export", str(tmp_path / "a.h5ad"), "--results", str(lab.results)])
    data, locations = anndata.read_h5ad(tmp_path / "a.h5ad"), table(grid / "locations.tsv")
    expected = (
        table(grid / "gene_matrix.tsv.gz").set_index("gene").loc["nan", locations["location"]]
    )
    assert data[:, "nan:WT"].X.ravel() == pytest.approx(expected.to_numpy(float), abs=1e-5)
    assert data.obsm["spatial"][:, 0] == pytest.approx(100 * locations["x"].to_numpy())
    assert data.var["gene"]["even1:WT"] == "FBgn0000606"
    assert list(data.obs["domain_k3"].dropna()) == list(
        map(str, table(grid / "coclusters/k3/domains.tsv")["cluster"])
    )
    modules = table(grid / "network/modules.tsv").set_index("symbol")["cluster"]
    assert data.var["module"]["nan:WT"] == str(modules["nan"])


@pytest.mark.parametrize(
    ("section", "change", "rule"),
    [
        ("conditions", {"alpha": 0.05}, "compare_conditions"),
        ("conditions", {"permutations": 200}, "compare_conditions"),
        ("conditions", {"reference_gene": "even0"}, "compare_conditions"),
        ("placement", {"k": 3}, None),
        ("placement", {"nearest": 2}, "place"),
    ],
)
def test_settings_of_conditions_and_placement_rerun_only_their_rule(lab, section, change, rule):
    """The reference's only k is 3, so naming it changes nothing."""
    pending = lab.pending("compare", "--config", f"{section}={json.dumps(change)}")
    assert set(pending) - {"compare"} == ({rule} if rule else set())


def test_search_takes_a_folder_and_replaces_a_released_search(lab, tmp_path):
    (folder := tmp_path / "new").mkdir()
    shutil.copy(lab.folder / "img/ventral0_0.png", folder / "a.png")
    (folder / "b.png").touch()
    (tmp_path / "out.tsv").write_text("rank\tgene\tsymbol\tlikeness\n")
    common = ["search", "--results", str(lab.results), "--output", str(tmp_path / "out")]
    main([*common, "--image", str(folder), "--flip", "none"])
    assert list(table(tmp_path / "out.summary.tsv")["verdict"]) == ["match", "unusable"]
    assert set(table(tmp_path / "out.tsv").query("match")["symbol"]) == set(VENTRAL)


def test_search_answers_for_each_embryo_of_a_picture(lab, monkeypatch):
    path = str(lab.folder / "img/ventral0_0.png")
    findings = {f"{path} #1": Rejection("cut by the frame"), f"{path} #2": outline_file(path)}
    monkeypatch.setattr(channel_files, "outline_row", lambda *_: findings)
    summary = search(lab.results, image=path, flip="none").summary
    assert list(summary["query"]) == ["ventral0_0.png #1", "ventral0_0.png #2"]
    assert list(summary["verdict"]) == ["unusable", "match"]
