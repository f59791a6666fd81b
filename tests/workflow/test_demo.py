import json

import networkx as nx
import pytest
from support import Project, table

from embryomap.demo.design import GENES, MODULES

pytestmark = pytest.mark.xdist_group("demo")
MODULE_OF = {gene.name: gene.module for gene in GENES}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("demo")).configure(coclustering={"clusters": [15]})
    project.run()
    return project


@pytest.fixture
def grid(demo):
    return demo.results / "4-6_lateral/mesh311"


def test_every_image_is_accepted_and_outlined(demo):
    images = table(demo.results / "images.tsv")
    features = json.loads((demo.results / "4-6_lateral/outlines.geojson").read_text())["features"]
    assert set(images["status"]) == {"ok"}
    assert [feature["properties"]["image"] for feature in features] == list(images["image"])


def test_the_planted_modules_come_back(grid):
    found = table(grid / "network/modules.tsv").groupby("cluster")["gene"].agg(frozenset)
    planted = {frozenset(g.name for g in GENES if g.module == module) for module in MODULES}
    assert set(found) == planted


def test_the_planted_terms_come_back_and_no_decoy(grid):
    hits = table(grid / "network/enrichment.tsv").query("significant")
    module = table(grid / "network/modules.tsv").groupby("cluster")["gene"].first().map(MODULE_OF)
    assert len(hits) == 2 * len(MODULES)
    assert list(hits["name"].str.split().str[1]) == list(hits["cluster"].map(module))


def test_ventral_genes_lie_in_a_ventral_domain(grid):
    genes = table(grid / "coclusters/k15/genes.tsv")
    places = table(grid / "coclusters/k15/domains.tsv").merge(table(grid / "locations.tsv"))
    clusters = genes["cluster"][genes["gene"].map(MODULE_OF) == "ventral"]
    assert places.groupby("cluster")["y"].mean()[clusters].min() > 0.75


def test_the_gene_matrix_is_the_mean_of_the_images(grid):
    images, genes = table(grid / "matrix.tsv.gz"), table(grid / "gene_matrix.tsv.gz")
    expected = images.drop(columns=["image", "embryo_id"]).groupby(["gene", "condition"]).mean()
    assert genes[expected.columns].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-5)


def test_the_graphml_holds_the_edges(grid):
    graph, edges = (
        nx.read_graphml(grid / "network/network.graphml"),
        table(grid / "network/edges.tsv"),
    )
    assert graph.number_of_edges() == len(edges)
    for edge in edges.itertuples():
        assert graph[edge.gene_a][edge.gene_b]["partial_correlation"] == edge.partial_correlation


def test_the_planted_phenotypes_come_back(grid):
    summary = table(grid / "conditions/summary.tsv").set_index("gene")
    assert summary["differs"].to_dict() == {"syn-central1": True, "syn-even1": False}
    assert summary["n_abnormal"].to_dict() == {"syn-central1": 8, "syn-even1": 3}
    shifts = table(grid / "conditions/shifts.tsv").query("gene == 'syn-central1' and axis == 'AP'")
    edges = shifts[shifts["measure"].isin(["start", "end"])]
    assert list(edges["shift"].astype(float)) == pytest.approx([-4, -4], abs=0.8)


def test_the_report_says_that_the_data_is_synthetic(demo):
    assert "synthetic" in (demo.results / "report.html").read_text()


def test_the_matrix_can_be_fed_back(grid, tmp_path):
    matrix = {"values": str(grid / "matrix.tsv.gz"), "locations": str(grid / "locations.tsv")}
    again = Project(tmp_path).configure(
        matrix=matrix, control="wild type", coclustering={"clusters": [15]}
    )
    names = ["coclusters/k15/domains.tsv", "coclusters/k15/genes.tsv", "network/modules.tsv"]
    again.run(*(f"results/all/given/{name}" for name in names))
    for name in names:
        assert (again.results / "all/given" / name).read_bytes() == (grid / name).read_bytes()


def test_nothing_runs_when_nothing_changed(demo):
    assert "Nothing to be done" in demo.run()
