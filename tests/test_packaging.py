import re
import subprocess
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support import ROOT

import embryomap

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{n}" for n in range(30)))
CONSTRAINTS = (ROOT / "envs/constraints.txt").read_text().splitlines()
CONDA = ROOT / "envs/embryomap.yaml"


def requirements(lines, **platform):
    """The versions that these lines allow of each package, on this platform."""
    allowed = {}
    for required in (Requirement(line) for line in lines if not line.startswith("#")):
        if required.marker is None or required.marker.evaluate(platform):
            name = required.name.lower()
            allowed[name] = allowed.get(name, SpecifierSet()) & required.specifier
    return allowed


def test_the_docs_name_the_pythons_that_pip_accepts():
    for page in ("README.md", "docs/walkthrough.md", "Makefile"):
        stated = re.search(r"Python (3\.\d+)-(3\.\d+)", (ROOT / page).read_text())
        assert stated.groups() == (PYTHONS[0], PYTHONS[-1])


def test_intel_macs_get_the_last_releases_that_have_wheels_for_them():
    allowed = requirements(
        PROJECT["dependencies"], sys_platform="darwin", platform_machine="x86_64"
    )
    assert "20230923" in allowed["triangle"]
    assert list(allowed["numba"].filter(["0.62.1", "0.63.0"])) == ["0.62.1"]


def test_the_latest_demo_takes_the_newest_python_and_pins_nothing(tmp_path, monkeypatch):
    for version in [*PYTHONS, "3.14"]:
        (tmp_path / f"python{version}").write_text("#!/bin/sh\n")
        (tmp_path / f"python{version}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    plan = subprocess.check_output(["make", "--dry-run", "demo-latest"], cwd=ROOT, text=True)
    assert f"python{PYTHONS[-1]} -m venv" in plan
    assert "snakemake" in plan
    assert "constraint" not in plan


def test_the_conda_environment_has_every_dependency_of_a_job_at_its_pinned_version():
    python, _, installed_by_pip = yaml.safe_load(CONDA.read_text())["dependencies"]
    version = python.removeprefix("python=")
    needed = requirements(
        PROJECT["dependencies"] + PROJECT["optional-dependencies"]["sift"], python_version=version
    )
    used_by_no_job = {"snakemake", "snakemake-executor-plugin-slurm", "unearth"}
    pinned = requirements(CONSTRAINTS, python_version=version)
    expected = {name: pinned[name] for name in needed.keys() - used_by_no_job}
    assert requirements(installed_by_pip["pip"]) == expected


@pytest.mark.parametrize("python", PYTHONS)
def test_every_dependency_is_pinned_to_a_version_that_it_allows(python):
    pinned = requirements(CONSTRAINTS, python_version=python)
    needed = requirements(PROJECT["dependencies"], python_version=python, sys_platform="linux")
    for name, allowed in needed.items():
        (pin,) = pinned[name]
        assert pin.version in allowed, name


def test_each_cited_paper_has_a_doi_and_people_for_authors():
    for paper in yaml.safe_load((ROOT / "CITATION.cff").read_text())["references"]:
        assert paper["doi"].startswith("10.")
        assert all(set(author) == {"family-names", "given-names"} for author in paper["authors"])


def test_the_citation_has_the_packages_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == embryomap.__version__


def test_every_public_name_is_a_function():
    assert {"open_run", "snakefile"} <= set(embryomap.__all__)
    for name in embryomap.__all__:
        assert getattr(embryomap, name).__name__ == name
