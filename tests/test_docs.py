import re

from support import ROOT


def test_the_notebook_example_finds_its_two_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    )
    exec(example, names := {})
    assert list(names["image_clusters"] == names["image_clusters"][0]) == [True] * 3 + [False] * 3
    assert len(names["edges"]) == 6
    assert list(names["edges"].first // 3) == list(names["edges"].second // 3)


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
