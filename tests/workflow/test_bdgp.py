"""A study that is downloaded from a server on loopback."""

import gzip
import hashlib

import numpy as np
from loopback import jpeg
from support import Project, synthetic_embryo, table

from embryomap.demo.files import photograph


def test_a_study_is_downloaded_once_and_resumed(server, tmp_path):
    pixels = photograph(synthetic_embryo("brain"), 10, 1.5)[0]
    images = {"plain": ("", jpeg(pixels)), "turned": ("AP_inverted", jpeg(pixels[:, ::-1]))}
    images |= {"gone": ("", None), "page": ("", b"<html>Moved</html>")}
    images["zz"] = "", jpeg(photograph(synthetic_embryo("brain", seed=1), 10, 1.5)[0])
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

    assert server.requests == dict.fromkeys(server.files, 1) | {
        "/images/d/zz.jpe": 3,
        "/images/d/page.jpe": 3,
    }
    reasons = table(project.results / "images.tsv").set_index("image")["reason"]
    assert "404" in reasons["d/gone.jpe"]
    assert "no image" in reasons["d/page.jpe"]
    matrix = table(project.results / "4-6_lateral/mesh311/matrix.tsv.gz")
    assert list(matrix["image"]) == ["d/plain.jpe", "d/turned.jpe", "d/zz.jpe"]
    values = matrix.drop(columns=["image", "gene", "embryo_id"])
    assert np.corrcoef(values.iloc[:2])[0, 1] > 0.99
    assert hashlib.sha256(images["plain"][1]).hexdigest() in set(
        table(project.results / "downloads.tsv")["sha256"]
    )
    assert not project.pending(*targets)
