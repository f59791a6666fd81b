"""Downloads, against a server on loopback."""

import gzip
import io
import time
import zlib
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from embryomap.errors import InputError
from embryomap.io.bdgp import read_image_list
from embryomap.io.download_cache import RetryPolicy, cached_path
from embryomap.io.downloads import Downloader
from embryomap.settings import BdgpSettings


@pytest.mark.parametrize("fault", [503, 429, "cut", "stall"])
def test_passing_trouble_is_retried_and_lasting_trouble_fails(server, tmp_path, fault):
    server.files["/a"], server.faults["/a"] = b"content" * 100, [fault] * 3
    downloader, path = Downloader(RetryPolicy(1, 0.01, 0.2)), tmp_path / "a"
    with pytest.raises(InputError, match="Run again later"):
        downloader.fetch_file(f"{server.address}/a", str(path))
    assert not list(tmp_path.iterdir())
    Downloader(RetryPolicy(1, 0.01, 5)).fetch_file(f"{server.address}/a", str(path))
    assert path.read_bytes() == server.files["/a"]


def noise(image_format="JPEG"):
    pixels = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), image_format)
    return stream.getvalue()


IMAGE, TEXT = noise(), b"a,line\n" * 100
ZIPPED = gzip.compress(TEXT, mtime=0)
PAGE, NOTHING, FORBIDDEN = (200, {}, b"<html>Back soon</html>"), (200, {}, b""), 403
GZIP = {"Content-Encoding": "gzip"}


def fetch(server, folder, name, retries=1):
    address = f"{server.address}/{name}"
    path = cached_path(address, str(folder))
    Downloader(RetryPolicy(retries, 0, 5)).fetch_file(address, path)
    return Path(path).read_bytes()


def fetch_images(server, folder, names, retries=1):
    """The reason of each image, which is empty if it came."""
    addresses = [f"{server.address}/images/d/{name}.jpe" for name in names]
    paths = [cached_path(address, str(folder)) for address in addresses]
    return list(Downloader(RetryPolicy(retries, 0, 5)).fetch_images(addresses, paths)["reason"])


def offer(server, names, faults=(), content=IMAGE):
    for name in names:
        server.files[f"/images/d/{name}.jpe"] = content
        server.faults[f"/images/d/{name}.jpe"] = list(faults)


def test_the_default_gaf_is_at_its_current_address():
    assert BdgpSettings.gaf == "https://current.geneontology.org/annotations/gaf/DROME-mod.gaf.gz"


@pytest.mark.parametrize("fault", [PAGE, NOTHING, FORBIDDEN])
def test_a_passing_refusal_costs_no_image(server, tmp_path, fault):
    offer(server, "ab", [fault])
    assert fetch_images(server, tmp_path, "ab") == ["", ""]


@pytest.mark.parametrize("fault", [PAGE, NOTHING, FORBIDDEN])
@pytest.mark.parametrize("batches", [["xab"], ["abx"], ["ab", "x"]])
def test_one_withheld_image_is_rejected_and_asked_for_again(server, tmp_path, fault, batches):
    offer(server, "ab")
    offer(server, "x", [fault] * 2)
    reasons = [reason for batch in batches for reason in fetch_images(server, tmp_path, batch)]
    assert [bool(reason) for reason in reasons] == [name == "x" for name in "".join(batches)]
    assert fetch_images(server, tmp_path, "x") == [""]
    assert not list(tmp_path.rglob("*.refused"))


@pytest.mark.parametrize(
    ("fault", "batch"),
    [(PAGE, "b"), (PAGE, "abc"), (NOTHING, "bc"), (FORBIDDEN, "abc"), (404, "bcdef")],
)
@pytest.mark.parametrize("cached", ["", "a"])
def test_a_server_that_gives_nothing_fails_the_job(server, tmp_path, fault, batch, cached):
    offer(server, cached)
    fetch_images(server, tmp_path, cached)
    offer(server, "abcdef", [fault] * 9)
    with pytest.raises(InputError, match="no other image"):
        fetch_images(server, tmp_path, batch)
    assert not list(tmp_path.rglob("*.refused"))


def test_maintenance_that_begins_within_a_batch_fails_the_job(server, tmp_path):
    offer(server, "a", [None, *[PAGE] * 9])
    offer(server, "bc", [PAGE] * 9)
    with pytest.raises(InputError, match="no other image"):
        fetch_images(server, tmp_path, "abc")


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "BMP", "TIFF"])
def test_an_image_is_stored_whole_and_decoded(server, tmp_path, image_format):
    image = noise(image_format)
    offer(server, "a", [(200, {}, image[:-200])], image)
    offer(server, "b", [(200, GZIP, gzip.compress(image))], None)
    assert fetch_images(server, tmp_path, "ab") == ["", ""]
    assert [path.read_bytes() for path in tmp_path.rglob("*.jpe")] == [image] * 2


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.csv", (200, {}, TEXT[:353])),
        ("a.csv", (200, {}, TEXT[:350])),
        ("a.csv", (200, GZIP, ZIPPED[:-9])),
        ("a.csv", (200, GZIP, gzip.compress(PAGE[2]))),
        ("a.csv", (200, GZIP, ZIPPED)),
        ("a.csv", (200, {"Content-Encoding": "deflate"}, zlib.compress(TEXT))),
        ("a.csv.gz", (200, {}, ZIPPED[:-9])),
        ("a.csv.gz", (200, {}, b"Down for maintenance\n")),
        ("a.csv.gz", (200, GZIP, ZIPPED)),
        ("a.csv.gz", (200, GZIP, gzip.compress(ZIPPED))),
    ],
)
def test_a_file_is_stored_whole_and_as_its_name_says(server, tmp_path, name, reply):
    right = ZIPPED if name.endswith(".gz") else TEXT
    server.files[f"/{name}"], server.faults[f"/{name}"] = right, [reply]
    assert fetch(server, tmp_path, name) == right


def test_text_that_is_always_cut_short_is_not_cached(server, tmp_path):
    server.faults["/a.csv"] = [(200, {}, TEXT[:353])] * 9
    with pytest.raises(InputError, match="cut short"):
        fetch(server, tmp_path, "a.csv")
    assert not list(tmp_path.iterdir())


def test_an_older_cache_is_kept_where_it_is_right_and_mended_elsewhere(server, tmp_path):
    cached = {
        "images/d/a.jpe": IMAGE,
        "images/d/b.jpe.refused": b"not downloaded: the server has no such file (404)",
        "images/d/c.jpe.refused": b"not downloaded: the server sent a page that is no image",
        "images/d/d.jpe": IMAGE[:-200],
        "good.csv": TEXT,
        "encoded.csv": ZIPPED,
        "cut.csv.gz": ZIPPED[:-9],
    }
    (tmp_path / "images/d").mkdir(parents=True)
    for name, content in cached.items():
        (tmp_path / name).write_bytes(content)
    offer(server, "abcd")
    server.files["/cut.csv.gz"] = ZIPPED
    assert list(map(bool, fetch_images(server, tmp_path, "abcd"))) == [False, True, False, False]
    assert (tmp_path / "images/d/d.jpe").read_bytes() == IMAGE
    files = [fetch(server, tmp_path, name) for name in ("good.csv", "encoded.csv", "cut.csv.gz")]
    assert files == [TEXT, TEXT, ZIPPED]
    assert set(server.requests) == {"/images/d/c.jpe", "/images/d/d.jpe", "/cut.csv.gz"}


@pytest.mark.parametrize(
    ("asked", "wait"), [("30", 30), (300, 300), (86400, 600), ("when it suits", 0)]
)
def test_retry_after_is_obeyed(server, tmp_path, monkeypatch, asked, wait):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "time", lambda: 1e9)
    header = asked if isinstance(asked, str) else formatdate(1e9 + asked, usegmt=True)
    server.files["/a"], server.faults["/a"] = TEXT, [(503, {"Retry-After": header}, b"")]
    assert fetch(server, tmp_path, "a") == TEXT
    assert sum(waits) == wait


def test_addresses_that_differ_in_their_query_are_different_files(server, tmp_path):
    server.files = {"/get?file=a": b"a\n", "/get?file=b": b"b\n", "/?file=c.gz": ZIPPED}
    assert [fetch(server, tmp_path, name[1:]) for name in server.files] == [b"a\n", b"b\n", TEXT]


def test_the_image_list_is_read_with_mysqls_escapes(tmp_path):
    probes = {r'"5\" end, \"b\""': '5" end, "b"', r'"a\\"': "a\\", '"a\\\n,b"': "a\n,b", r"\N": ""}
    (tmp_path / "list.csv").write_text(
        "".join(
            f'"CG1","hb",\\N,\\N,{probe},"d/{n}.jpe",2,"lateral",\\N,"low"\n'
            for n, probe in enumerate(probes)
        )
    )
    samples = read_image_list(str(tmp_path / "list.csv"), "http://127.0.0.1/", "cache")
    assert list(samples.filter(like="probe").iloc[:, 0]) == list(probes.values())
    assert set(samples["gene"]) == {"hb"}


def test_the_real_image_list_is_read(shared):
    samples = read_image_list(
        shared / "annotations/insitu_images.9rows.csv", "http://127.0.0.1/x/", "cache"
    )
    assert Counter(samples["flip"]) == {"none": 4, "AP": 3, "DV": 2}
    first = samples.iloc[0][["gene", "symbol", "stage", "path"]]
    assert list(first) == ["FBgn0001180", "hb", "4-6", "cache/x/img_dir_14/insitu14890.jpe"]
