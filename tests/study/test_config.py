import pytest
import yaml
from support import ROOT

from embryomap.errors import InputError
from embryomap.settings import lambdas, with_penalty
from embryomap.study.config import as_typed, config_text, missing_files, resolve_config


def resolve(text):
    return resolve_config(yaml.safe_load(text))


def test_config_yaml_shows_every_default():
    shown = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert shown | {"control": "wild type"} == resolve("{}")  # With no source, the demo's control.


def test_config_yaml_is_the_one_that_the_settings_classes_give():
    assert (ROOT / "config.yaml").read_text() == config_text(), "Run `make config`."


def test_a_file_may_be_missing_until_someone_asks():
    config = resolve(f"{{samples: nowhere.tsv, timecourse: {ROOT / 'README.md'}}}")
    assert missing_files(config) == {
        "nowhere.tsv": 'config: samples: no file "nowhere.tsv" '
        "(paths are relative to the working directory)."
    }


def test_values_are_read_as_they_were_meant():
    config = resolve("{network: {tolerance: 1e-3}, select: {stages: 5}, mesh: {triangles: '300'}}")
    assert config["network"]["tolerance"] == 0.001
    assert config["select"]["stages"] == ["5"]
    assert resolve("control: none")["control"] == "none"
    assert config["mesh"]["triangles"] == [300]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("network: {module: 3}", 'unknown key "network.module". Did you mean "modules"'),
        ("Samples: x", 'Did you mean "samples"'),
        ("coclustering: {clusters: [10, ten]}", "coclustering.clusters: 'ten' is not of type"),
        ("network: {lambda: .nan}", "network.lambda"),
        ("mesh: {triangles: [1000000]}", "mesh.triangles: .* maximum of 25000"),
        ("select: {genes: [no]}", "Put it in quotes"),
        ("batches: some", "batches"),
        ("{samples: a, matrix: {values: b}}", "samples and matrix are both set"),
        ("annotations: {gaf: x}", "need each other"),
        ("matrix: {locations: x}", "'values' is a required"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        resolve(text)


def test_the_sweep_has_the_papers_values_and_a_fixed_one():
    def sweep(text, penalty):
        return lambdas(with_penalty(resolve(text)["network"], penalty))

    assert sweep("{}", "single") == [(500 + 25 * n) / 1000 for n in range(21)]
    assert sweep("{}", "scaled") == [n / 100 for n in range(75, 96)]
    assert sweep("network: {lambdas: {count: 3}}", "scaled") == [0.5, 0.75, 1]
    assert 0.61 in sweep("network: {lambda: 0.61}", "scaled")


@pytest.mark.parametrize("name", ["1.10", "010", "1_000", "1:30", "2.0", "7"])
def test_a_name_that_looks_like_a_number_stays_as_typed(tmp_path, name):
    text = f"control: {name}\nselect: {{genes: [{name}, eve]}}\nseed: 1_0"
    (path := tmp_path / "config.yaml").write_text(text)
    config = resolve_config(as_typed(yaml.safe_load(text), [path]))
    assert (config["control"], config["select"]["genes"], config["seed"]) == (
        name,
        [name, "eve"],
        10,
    )


def test_the_command_line_decides_how_a_name_is_spelt(tmp_path):
    (path := tmp_path / "config.yaml").write_text("control: 1.1")
    assert as_typed({"control": 1.1}, [path], ["control=1.10"]) == {"control": "1.10"}
    assert as_typed({"control": 2.5}, [path]) == {"control": 2.5}
