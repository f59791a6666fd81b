"""The real example. A server on loopback stands in for the package index and for BDGP."""

import gzip
import os
import shutil
import socket
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from support import Project, synthetic_embryo, table

from embryomap import open_run
from embryomap.annotations import restrict
from embryomap.checksums import file_checksum
from embryomap.cli import example as example_module
from embryomap.cli.example import ARCHIVE_NAME, ARCHIVE_SHA256, cache_folder, fetch_archive
from embryomap.cli.main import main
from embryomap.cli.package_index import configured_index
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.reference.placing import place
from embryomap.reference.sources import placement_source
from embryomap.study.reference import open_reference

# Synthetic terms. BDGP knows zld as vfl, so only its ids can match that row.
TERMS = b"vfl,CG12701,,2,syn-term\nsna,CG3956,FBgn0003448,2,syn-term\n"


@pytest.fixture(scope="module")
def package():
    path = cache_folder() / ARCHIVE_NAME
    if not (path.is_file() and file_checksum(path) == ARCHIVE_SHA256):
        pytest.skip("needs the example's package, which `make example-data` fetches")
    return path


@pytest.fixture(scope="module")
def example(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    main(["init", str(folder), "--example"])
    return folder


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that is served as the package index and as BDGP. The cache starts empty."""
    (folder := tmp_path / "site").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(example_module, "ANATOMY_ADDRESS", f"{address}/insitu_annot.csv.gz")
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/simple")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        cache_folder().mkdir(parents=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def publish(archive, site):
    """Put an archive on the index, after a wheel that lacks the matrix."""
    (folder := site / "simple/stanmf").mkdir(parents=True)
    shutil.copy(archive, folder / ARCHIVE_NAME)
    names = ["staNMF-1.1-py3-none-any.whl", ARCHIVE_NAME]
    (folder / "index.html").write_text("".join(f'<a href="{n}">{n}</a>' for n in names))


@pytest.mark.snakemake
def test_the_example_runs_to_an_atlas_and_serves_as_a_reference(package, tmp_path, capsys):
    main(["init", str(tmp_path), "--example"])
    assert "no anatomy terms" in capsys.readouterr().out
    assert "Wu S et al. (2016)" in (tmp_path / "CREDIT.md").read_text()
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    config["coclustering"] |= {"clusters": [6], "restarts": 2, "splits": 0}
    config["network"] |= {"lambdas": {"start": 0.85, "stop": 0.9, "count": 2}, "resamples": 0}
    config["profiles"]["genes_drawn"] = config["boundaries"]["genes_drawn"] = 2
    project = Project(tmp_path, tmp_path / "Snakefile").configure(**config)
    project.run()
    page = (project.results / "report.html").read_text()
    assert "Wu et al. (2016, PNAS 113:4290), from images of the Berkeley" in page

    search = ["search", "--results", str(project.results), "--output", str(tmp_path / "found")]
    main([*search, "--gene", "CG3956", "--top", "2"])  # sna
    assert "twi" in list(table(tmp_path / "found.tsv")["symbol"][:20])
    Image.fromarray(synthetic_embryo("ventral")).save(tmp_path / "ventral.png")
    main([*search, "--image", str(tmp_path / "ventral.png"), "--flip", "none", "--top", "2"])
    assert {"sna", "twi"} & set(table(tmp_path / "found.tsv")["symbol"][:20])

    reference = open_reference(str(project.results), "other")
    assert reference.counterpart("5", "ventral") is None
    source = placement_source(reference, "5", "lateral", None)
    placed = place(open_run(project.results).patterns(), source, nearest=3, seed=0).set_index(
        "symbol"
    )
    assert placed["domain"]["sna"] == placed["domain"]["twi"] != placed["domain"]["pnr"]


def test_anterior_is_left_and_dorsal_is_up(example):
    values, locations = table(example / "data/values.tsv.gz"), table(example / "data/locations.tsv")
    assert (len(values), values["gene"].nunique(), len(locations)) == (1640, 701, 405)
    means = values.groupby("gene")[list(locations["location"])].mean()
    centres = (means @ (locations[["x", "y"]] / [31, 15]).to_numpy()).div(means.sum(axis=1), axis=0)
    x, y = centres[0], centres[1]
    assert x["oc"] < 0.4 < 0.6 < x["byn"]
    assert y["zen"] < 0.4 < 0.6 < y["sna"]


def test_the_example_is_wu2016(example, shared, wu2016):
    values = table(example / "data/values.tsv.gz").drop(columns="view")
    # That copy has five digits.
    pd.testing.assert_frame_equal(values, wu2016, rtol=5e-5, atol=0)
    assert table(example / "data/locations.tsv").equals(table(shared / "wu2016/locations.tsv"))


def test_its_few_ids_find_the_terms_that_the_whole_id_map_finds(example, shared, wu2016):
    found = []
    for path in (example / "data/gene_ids.tsv", shared / "annotations/fbgn_annotation_ID.tsv.gz"):
        ids = read_gene_ids(str(path))
        genes = [ids.resolve([name]) or name for name in wu2016["gene"].unique()]
        stages = read_anatomy(str(shared / "annotations/insitu_annot.csv.gz"), ids)
        found.append(restrict(stages[1], genes).incidence.toarray())
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("is_downloaded", [False, True])
def test_anatomy_terms_are_copied_into_the_study(package, site, tmp_path, is_downloaded):
    shutil.copy(package, cache_folder())
    (given := site / "insitu_annot.csv.gz").write_bytes(gzip.compress(TERMS))
    option = ["--download-anatomy"] if is_downloaded else ["--anatomy", str(given)]
    main(["init", str(folder := tmp_path / "study"), "--example", *option])
    files = yaml.safe_load((folder / "config.yaml").read_text())["annotations"]
    ids = read_gene_ids(str(folder / files["gene_ids"]))
    terms = read_anatomy(str(folder / files["anatomy"]), ids)[1]
    genes = [ids.resolve([name]) for name in ("zld", "sna", "twi")]
    assert restrict(terms, genes).incidence.toarray().tolist() == [[1], [1], [0]]


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_the_package_comes_from_the_users_index_once(package, site, monkeypatch, is_on_disk):
    publish(package, site)
    if is_on_disk:
        monkeypatch.setenv("PIP_INDEX_URL", (site / "simple").as_uri())
    (cache_folder() / ARCHIVE_NAME).write_text("damaged")
    assert file_checksum(fetch_archive()) == ARCHIVE_SHA256
    (site / "simple/stanmf" / ARCHIVE_NAME).unlink()
    assert file_checksum(fetch_archive()) == ARCHIVE_SHA256


@pytest.mark.parametrize(
    ("where", "text"),
    [
        ("PIP_INDEX_URL", "{}"),
        ("UV_DEFAULT_INDEX", "lab={}"),
        ("UV_INDEX_URL", "{}"),
        (".config/pip/pip.conf", "[global]\nindex-url = {}"),
        (".pip/pip.conf", "[install]\nindex_url = {}"),
        (".config/uv/uv.toml", '[[index]]\nurl = "extra"\n[[index]]\nurl = "{}"\ndefault = true'),
        (".config/uv/uv.toml", '[pip]\nindex-url = "{}"'),
    ],
)
def test_the_index_is_the_one_set_for_pip_or_uv(tmp_path, monkeypatch, where, text):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    if configured_index():
        pytest.skip("this machine sets an index for all of its users")
    address = "https://me:a%40b@127.0.0.1/simple?key=1"
    if where.isupper():
        monkeypatch.setenv(where, text.format(address))
    else:
        (tmp_path / where).parent.mkdir(parents=True)
        (tmp_path / where).write_text(text.format(address))
    assert configured_index() == address


def test_a_failed_fetch_leaves_nothing(site, tmp_path):
    with pytest.raises(SystemExit, match=r"(?s)could not be fetched.*not list it.*save it as"):
        main(["init", str(tmp_path / "study"), "--example"])
    assert not (tmp_path / "study").exists()
    assert not list(cache_folder().iterdir())


def test_an_index_that_is_down_gets_the_same_advice(site, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{silent.getsockname()[1]}/simple")
        with pytest.raises(InputError, match=r"(?s)could not be fetched.*save it as"):
            fetch_archive()


def test_another_package_of_that_name_is_neither_run_nor_used(site, tmp_path):
    (tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with tarfile.open(cache_folder() / ARCHIVE_NAME, "w:gz") as other:
        other.add(tmp_path / "setup.py", "staNMF-1.1/setup.py")
    publish(cache_folder() / ARCHIVE_NAME, site)
    with pytest.raises(SystemExit, match=r"(?s)could not be fetched.*Hash mismatch"):
        main(["init", str(tmp_path / "study"), "--example"])
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--example", "--download-anatomy"], r"(?s)could not be downloaded.*--anatomy FILE"),
        (["--example", "--anatomy", "missing.csv"], 'no file "missing.csv"'),
        (["--example", "--anatomy", __file__], "must be BDGP's insitu_annot"),
        (["--download-anatomy"], "need --example"),
    ],
)
def test_without_the_terms_asked_for_nothing_is_written(site, tmp_path, options, message):
    with pytest.raises(SystemExit, match=message):
        main(["init", str(tmp_path / "study"), *options])
    assert not (tmp_path / "study").exists()


def test_search_without_a_run_points_to_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="embryomap init DIR --example"):
        main(["search", "--gene", "eve"])
