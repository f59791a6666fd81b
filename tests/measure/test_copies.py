"""An embryo counts once, however its picture was copied. The embryos are synthetic."""

import os
import shutil

import numpy as np
import pytest
import tifffile
from job_steps import planned, run_jobs
from PIL import Image
from support import fluorescent_stack

from embryomap.checksums import file_checksum
from embryomap.demo.design import MODULES
from embryomap.demo.files import render_embryo
from embryomap.errors import InputError
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.channel_files import find_embryos
from embryomap.measure.copies import find_copies
from embryomap.measure.listing import refuse_unnoticed_copies
from embryomap.measure.memory import Memory
from embryomap.measure.sources import Row

pytestmark = pytest.mark.usefixtures("folder")


def paint(name, seed=0, size=(900, 360)):
    Image.fromarray(render_embryo(MODULES["even"], np.random.default_rng(seed), size)).save(name)


def sheet(*lines, columns="image,gene"):
    return "\n".join([f"flip,{columns}", *(f"none,{line}" for line in lines)]) + "\n"


def fates(done):
    return dict(zip(done.images["image"], done.images["reason"], strict=True))


def test_every_kind_of_copy_is_rejected_with_its_twins_name():
    paint("a.jpg")
    paint("b.jpg", 1)
    shutil.copy("a.jpg", "a - Copy.jpg")
    os.symlink("a.jpg", "link.jpg")
    pixels = np.array(Image.open("a.jpg"))
    Image.fromarray(pixels).save("again.png")
    tifffile.imwrite("again.tif", pixels, compression="zlib")
    pixels[100, 400, 0] += 1
    Image.fromarray(pixels).save("nearly.png")
    copies = ["a - Copy.jpg", "link.jpg", os.path.abspath("a.jpg"), "again.png", "again.tif"]
    names = ["a.jpg", "b.jpg", "nearly.png", *copies]

    done = run_jobs(planned(sheet(*(f"{name},eve" for name in names))))
    assert list(done.patterns.embryos.index) == ["a.jpg", "b.jpg", "nearly.png"]
    assert all('same pixels as "a.jpg"' in fates(done)[name] for name in copies)


def test_small_twins_are_told_without_being_read_again():
    paint("a.png", size=(320, 128))
    paint("b.png", 1, size=(320, 128))
    Image.open("a.png").save("again.tif")
    rows = [Row(name, name, gene="eve") for name in ("a.png", "b.png", "again.tif")]
    findings = find_embryos(rows, StackSettings())
    for row in rows:
        os.remove(row.path)
    assert list(find_copies(rows, findings, StackSettings(), Memory())) == [rows[2].key]


def test_twins_in_two_conditions_stop_the_run():
    paint("a.png")
    shutil.copy("a.png", "b.png")
    lines = sheet("a.png,eve,wt", "b.png,eve,mut", columns="image,gene,condition")
    with pytest.raises(
        InputError, match=r'"b.png" \(mut\) and "a.png" \(wt\) have the same pixels'
    ):
        run_jobs(planned(lines, control="wt"))


def test_blank_pictures_and_blank_channels_are_no_twins():
    lines = []
    for seed, condition in enumerate(["wt", "mut"]):
        Image.new("RGB", (160, 64), "white").save(f"blank_{condition}.png")
        nuclei = fluorescent_stack(["even"])[0] + np.uint16(seed)
        tifffile.imwrite(f"nuclei_{condition}.tif", nuclei)
        tifffile.imwrite(f"eve_{condition}.tif", 0 * nuclei)
        lines.append(f"blank_{condition}.png,eve,{condition},")
        lines.append(f"eve_{condition}.tif,eve,{condition},nuclei_{condition}.tif")
    study = planned(sheet(*lines, columns="image,gene,condition,outline_from"), control="wt")
    assert list(run_jobs(study).patterns.embryos.index) == ["nuclei_mut.tif", "nuclei_wt.tif"]


def test_copies_whose_masks_pick_different_embryos_both_count():
    pair = np.vstack([fluorescent_stack(["even"])[0]] * 2)
    for name, half in (("upper", np.s_[200:]), ("lower", np.s_[:200])):
        tifffile.imwrite(f"{name}.tif", pair)
        mask = np.uint8(255) * (pair > 300)
        mask[half] = 0
        Image.fromarray(mask).save(f"{name}.png")
    lines = sheet("upper.tif,eve,upper.png", "lower.tif,eve,lower.png", columns="image,gene,mask")
    assert len(run_jobs(planned(lines)).patterns.embryos) == 2


@pytest.mark.parametrize("twin", ["copy.png", "again.tif"])
def test_a_copy_in_another_dataset_is_rejected(twin):
    paint("a.png")
    paint("other.png", 1)
    shutil.copy("a.png", "copy.png")
    Image.open("a.png").save("again.tif")
    lines = ["a.png,eve,5", f"{twin},eve,6", "other.png,eve,7"]
    study = planned(sheet(*lines, columns="image,gene,stage"))
    done = run_jobs(study, "6", datasets=study.reviewed_with("6", file_checksum))
    assert 'same pixels as "a.png"' in fates(done)[twin]
    assert [dataset.name for dataset in study.reviewed_with("5", file_checksum)] == ["5"]


def test_a_picture_saved_again_in_its_own_format_cannot_be_in_two_datasets():
    paint("a.png")
    Image.open("a.png").save("b.png", compress_level=1)
    study = planned(sheet("a.png,eve,5", "b.png,eve,6", columns="image,gene,stage"))
    assert [dataset.name for dataset in study.reviewed_with("6", file_checksum)] == ["6"]
    reviews = [run_jobs(study, name).review for name in "56"]
    with pytest.raises(InputError, match=r'"a.png" \(5\) and "b.png" \(6\)'):
        refuse_unnoticed_copies(study.samples, reviews)
