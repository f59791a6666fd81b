"""Downloads, against a server on loopback."""

import gzip
import hashlib
import io
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from support import Project, synthetic_embryo, table

from embryomap.demo.photographs import photograph
from embryomap.errors import InputError
from embryomap.inputs.bdgp import read_image_list
from embryomap.inputs.download import Downloader
from embryomap.inputs.download_cache import Patience


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests[self.path] += 1
        faults = self.server.faults.get(self.path, [])
        fault, body = faults.pop(0) if faults else None, self.server.files.get(self.path)
        if fault == "stall":
            time.sleep(0.5)
            return
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.faults, running.requests = {}, {}, Counter()
        running.address = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def jpeg(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=95)
    return stream.getvalue()


@pytest.mark.parametrize("fault", [503, 429, "cut", "stall"])
def test_passing_trouble_is_retried_and_lasting_trouble_fails(server, tmp_path, fault):
    server.files["/a"], server.faults["/a"] = b"content" * 100, [fault] * 3
    downloader, path = Downloader(Patience(1, 0.01, 0.2)), tmp_path / "a"
    with pytest.raises(InputError, match="Run again later"):
        downloader.fetch_file(f"{server.address}/a", str(path))
    assert not list(tmp_path.iterdir())
    Downloader(Patience(1, 0.01, 5)).fetch_file(f"{server.address}/a", str(path))
    assert path.read_bytes() == server.files["/a"]


def test_the_real_image_list_is_read(shared):
    samples = read_image_list(
        shared / "annotations/insitu_images.9rows.csv", "http://127.0.0.1/x/", "cache"
    )
    assert Counter(samples["flip"]) == {"none": 4, "AP": 3, "DV": 2}
    first = samples.iloc[0][["gene", "symbol", "stage", "path"]]
    assert list(first) == ["FBgn0001180", "hb", "4-6", "cache/x/img_dir_14/insitu14890.jpe"]


def test_a_study_is_downloaded_once_and_resumed(server, tmp_path):
    pixels = photograph(synthetic_embryo("brain"), 10, 1.5)[0]
    images = {"plain": ("", jpeg(pixels)), "turned": ("AP_inverted", jpeg(pixels[:, ::-1]))}
    images |= {"gone": ("", None), "page": ("", b"<html>Moved</html>"), "zz": ("", jpeg(pixels))}
    rows = [
        f"CG1,hb,hb,FBgn0000001,p,d/{name}.jpe,2,lateral,{flag},low"
        for name, (flag, _) in images.items()
    ]
    rows += [
        "CG1,hb,hb,FBgn0000001,p,d/near.jpe,2,lateral,,high",
        "CG1,hb,hb,FBgn0000001,p,d/late.jpe,6,lateral,,low",
    ]
    server.files = {f"/images/d/{name}.jpe": content for name, (_, content) in images.items()}
    server.files["/list.csv.gz"] = gzip.compress("\n".join(rows).encode())
    server.files["/annot.csv"] = b'"hb","CG1","FBgn0000001",2,"gap"\n'
    server.faults["/images/d/zz.jpe"] = [500] * 2
    addresses = {"image_list": "list.csv.gz", "images": "images", "anatomy": "annot.csv"}
    bdgp = {key: f"{server.address}/{path}" for key, path in addresses.items()}
    bdgp |= {"ontology": None, "gaf": None, "retries": 1, "backoff_seconds": 0.01}
    project = Project(tmp_path).configure(bdgp=bdgp, select={"stages": ["4-6"]})
    targets = [
        "segment",
        "results/4-6_lateral/mesh311/matrix.tsv.gz",
        "results/annotation_coverage.tsv",
    ]

    assert "zz.jpe: the server answered 500" in project.run(*targets, succeeds=False)
    project.run(*targets)

    assert server.requests == dict.fromkeys(server.files, 1) | {"/images/d/zz.jpe": 3}
    reasons = table(project.results / "images.tsv").set_index("image")["reason"]
    assert "404" in reasons["d/gone.jpe"]
    assert "no image" in reasons["d/page.jpe"]
    matrix = table(project.results / "4-6_lateral/mesh311/matrix.tsv.gz")
    assert list(matrix["image"]) == ["d/plain.jpe", "d/turned.jpe", "d/zz.jpe"]
    assert np.corrcoef(matrix.iloc[:2, 2:])[0, 1] > 0.99
    assert hashlib.sha256(images["plain"][1]).hexdigest() in set(
        table(project.results / "downloads.tsv")["sha256"]
    )
    assert not project.pending(*targets)
