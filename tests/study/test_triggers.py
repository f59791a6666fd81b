import pytest

from embryomap.study import triggers


@pytest.mark.parametrize(
    "source",
    [
        "import embryomap.kmeans",
        "from embryomap import (\n    kmeans as k,\n)",
        "def late():\n    try:\n        pass\n    finally:\n        from embryomap.kmeans import x",
        "from embryomap import fit_domains",
    ],
)
def test_every_form_of_import_is_followed(tmp_path, monkeypatch, source):
    (script := tmp_path / "script.py").write_text(source)
    reached = []
    monkeypatch.setattr(triggers, "_source_digest", lambda path: reached.append(path) or "")
    triggers.code_digest(script)
    assert triggers.LIBRARY / "kmeans.py" in reached
    assert not [path for path in reached if "figures" in str(path)]
