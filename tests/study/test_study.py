import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryomap.errors import InputError
from embryomap.study.config import refuse_repeated_keys, resolve_config
from embryomap.study.plan import LARGEST_CHUNKS, assign_chunks, dataset_names, plan_study
from embryomap.study.resources import Need, Size
from embryomap.study.workspace import Workspace


def plan(folder, matrix, **config):
    (folder / "m.csv").write_text(matrix)
    config |= {"matrix": {"values": str(folder / "m.csv")}}
    return plan_study(resolve_config(config))


def test_a_new_image_changes_one_chunk():
    images = [f"{n}.png" for n in range(2500)]
    before, after = (
        assign_chunks(images, "auto"),
        assign_chunks(["new.png", *images[::-1]], "auto"),
    )
    assert sum(before[name] != after[name] for name in after) == 1
    assert max(map(len, after.values())) <= LARGEST_CHUNKS[2]
    assert [len(assign_chunks(images, setting)) for setting in (7, "per_image")] == [7, 2500]


def test_a_large_dataset_has_larger_chunks_but_enough_to_share_out():
    counts = [
        len(assign_chunks(map(str, range(n)), "auto")) for n in (9, 60, 900, 7000, 28_000, 60_000)
    ]
    assert counts == [1, 2, 4, 8, 8, 16]


@given(st.sets(st.tuples(*[st.text(st.sampled_from("aA_/. °-"), max_size=3)] * 2)))
def test_folder_names_are_safe_and_distinct(labels):
    names = dataset_names(labels).values()
    assert len({name.casefold() for name in names}) == len(labels)
    assert all(
        name.isascii() and name.replace("-", "a").replace("_", "a").isalnum() for name in names
    )


def test_plain_labels_give_plain_names():
    labels = [("4-6", "lateral"), ("4-6", ""), ("", "dorsal"), ("", ""), ("work", "")]
    *plain, reserved = dataset_names(labels).values()
    assert plain == ["4-6_lateral", "4-6", "dorsal", "all"]
    assert reserved.startswith("work-")


def test_unresolved_names_are_listed_and_stay(tmp_path):
    (tmp_path / "ids").write_text(
        "a\tFBgn0000001\tFBgn0000009\tCG1\t\nb\tFBgn0000002\tFBgn0000009\tCG2\t\n"
    )
    annotations = {"gene_ids": str(tmp_path / "ids")}
    study = plan(
        tmp_path, "image,gene,p\n1,a,1\n2,CG1,1\n3,FBgn0000009,1\n4,x,1", annotations=annotations
    )
    assert list(study.samples["gene"]) == ["FBgn0000001", "FBgn0000001", "FBgn0000009", "x"]
    assert list(study.gene_names["status"]) == ["matched", "ambiguous", "matched", "unmatched"]
    with pytest.raises(InputError, match="matches none"):
        plan(tmp_path, "image,gene,p\n1,x,1", annotations=annotations)


def test_select_and_control_are_checked(tmp_path):
    matrix = "image,gene,stage,view,condition,p\n"
    matrix += "1,a,Stage4-6,Lateral,wt,1\n2,b,4–6,lateral,mut,1\n3,b,5,,wt,1"
    study = plan(tmp_path, matrix, control="WT", select={"stages": "stage 4-6"})
    assert (list(study.datasets), len(study.samples), study.control) == (["4-6_lateral"], 2, "wt")
    for config, message in (
        ({}, "several conditions"),
        ({"control": "x"}, 'no row has the condition "x"'),
        ({"select": {"genes": ["a", "A"]}}, '"A" matches no row'),
        ({"select": {"genes": "a", "stages": 5}}, "together"),
    ):
        with pytest.raises(InputError, match=message):
            plan(tmp_path, matrix, **config)


def test_too_many_genes_are_refused_before_any_job(tmp_path):
    with pytest.raises(InputError, match="20,001 genes"):
        plan(tmp_path, "image,gene,p\n" + "".join(f"{n},g{n},1\n" for n in range(20_001)))


def test_a_key_that_is_set_twice_is_named(tmp_path):
    (tmp_path / "c.yaml").write_text("network:\n  modules: 3\nseed: 1\nnetwork:\n  lambda: 0.6\n")
    with pytest.raises(InputError, match='line 4: "network" is set twice'):
        refuse_repeated_keys([tmp_path / "c.yaml"])


def test_resources_follow_the_size_and_double_on_retry():
    need, size = Need(100, values=10, pairs=2), Size(images=10_000, genes=3000, locations=300)
    assert [need.amount(size, attempt) for attempt in (1, 2)] == [148, 296]


def test_a_cluster_job_refuses_a_config_that_was_edited_during_its_run(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    workspace = Workspace(tmp_path)
    workspace.hold_to_plan([{"seed": 1}, "sheet"], is_cluster_job=False)
    workspace.hold_to_plan([{"seed": 1}, "sheet"], is_cluster_job=True)
    for edited in ([{"seed": 2}, "sheet"], [{"seed": 1}, "another sheet"]):
        with pytest.raises(InputError, match="has changed since this run began"):
            workspace.hold_to_plan(edited, is_cluster_job=True)
    Workspace(tmp_path / "another module").hold_to_plan([{"seed": 2}], is_cluster_job=True)
