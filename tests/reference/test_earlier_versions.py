"""Every result in a folder of 0.1 or 0.2 opens and plots, and the folder serves as a reference.

Version 0.1.0 wrote two archives in tests/data from synthetic data, and their figures were removed.
format1 is a study of images. format1_conditions is a matrix of four genes with annotations, in two
of which a mutant was measured too. It moves the stripe of `central` 12 points towards the anterior.
Version 0.2.0 wrote the third, from synthetic images in two conditions, with corrections.
"""

import tarfile

import pytest
from matplotlib.text import Text
from support import ROOT

import embryomap as em
from embryomap.errors import InputError
from embryomap.reference.placing import NOT_MEASURED, place
from embryomap.reference.sources import placement_source
from embryomap.study.reference import open_reference

IMAGES, CONDITIONS = "format1.tar.gz", "format1_conditions.tar.gz"
VERSION_0_2 = "version0.2.tar.xz"
IN_EVERY_RUN = ["patterns", "domains", "network"]
HELD = [(IMAGES, name) for name in IN_EVERY_RUN] + [
    (CONDITIONS, name) for name in [*IN_EVERY_RUN, "domain_terms", "module_terms", "conditions"]
]
HELD += [(VERSION_0_2, name) for archive, name in HELD if archive == CONDITIONS]
HELD.append((VERSION_0_2, "boundaries"))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    opened = {}
    for name in (IMAGES, CONDITIONS, VERSION_0_2):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(ROOT / f"tests/data/{name}") as archive:
            archive.extractall(folder, filter="data")
        opened[name] = em.open_run(folder / "results")
    return opened


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize(("archive", "result"), HELD)
def test_each_result_opens_and_plots(runs, archive, result):
    figure = getattr(runs[archive], result)().plot()
    figure.draw_without_rendering()
    assert figure.axes or words(figure)


@pytest.mark.parametrize("archive", [IMAGES, CONDITIONS, VERSION_0_2])
def test_each_table_is_read_whole(runs, archive):
    run = runs[archive]
    names = [name for name in run.files if name.endswith(".tsv")]
    assert len(names) > 15
    for name in names:
        header, *lines = run.path(name).read_text().splitlines()
        table = run.table(name)
        assert len(table) == len(lines)
        assert set(header.split("\t")) <= set(table.columns)


def test_a_comparison_claims_only_what_that_version_tested(runs):
    comparison = runs[CONDITIONS].conditions()
    said = words(comparison.plot())
    assert "central Pattern or level differs (p = 0.0022)" in said
    assert "anterior No difference of pattern or level found" in said
    assert "did not score single embryos" in words(comparison.plot(abnormal=True))


def test_a_result_that_it_did_not_have_is_named_and_can_be_computed(runs):
    run = runs[CONDITIONS]
    with pytest.raises(InputError, match="has no boundaries"):
        run.boundaries()
    shifts = em.find_boundaries(run.patterns()).shifts
    peak = shifts.query("gene == 'central' and axis == 'AP' and measure == 'peak'")
    assert list(peak["shift"]) == pytest.approx([-12], abs=1)


@pytest.mark.parametrize(
    ("archive", "stage"), [(IMAGES, ""), (CONDITIONS, "5"), (VERSION_0_2, "4-6")]
)
def test_its_own_genes_are_placed_where_it_had_them(runs, archive, stage):
    run = runs[archive]
    source = placement_source(open_reference(str(run.folder), "new"), stage, "", None)
    placed = place(run.patterns().of_control(), source).set_index("gene")
    assert set(placed["reason"][placed["n_images"] == 0]) <= {NOT_MEASURED}
    placed = placed[placed["n_images"] > 0]
    assert set(placed["own_rank"]) == {1}
    assert placed["terms_note"].str.startswith("No anatomy terms").all()
    # The stored fit shares some stains between domains. Those that it gave to one must land there.
    whole = run.domains().genes.query("weight > 0.9")
    assert set(whole["cluster"]) == {1, 2, 3}
    assert list(placed["domain"][whole["gene"]]) == list(whole["cluster"])
    assert em.search(run, placed.index[0]).plot().axes


def test_a_run_without_domains_can_be_searched(runs):
    run = runs[IMAGES]
    files = {name: checksum for name, checksum in run.files.items() if "coclusters" not in name}
    answer = em.search(type(run)(run.folder, files), "even0").summary.iloc[0]
    assert (answer["verdict"], answer["domains"]) == ("match", "")


def test_the_embryos_of_version_0_2_get_their_identity_and_keep_their_corrections(runs):
    embryos = runs[VERSION_0_2].embryos
    assert embryos["status"].value_counts().to_dict() == {"ok": 17, "rejected": 1}
    assert embryos.loc["img/even0_0.png", "flip"] == "AP"
    assert set(runs[VERSION_0_2].patterns().embryos["condition"]) == {"wt", "mut"}
