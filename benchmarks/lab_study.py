"""What a lab waits for: a small study, further photographs, a slide, and a large stack."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd
import tifffile
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from benchmarks.outlines import write_slide
from benchmarks.versions import new_folder, ours, project, released
from embryomap.demo.design import MODULES
from embryomap.demo.files import render_embryo

SIZE = (1520, 1080)
REPLICATES = 20  # Of each gene.
SMALL_STUDY, REPEATS = 60, 3
FEW, MANY, ADDED = 100, 2000, 10
SLIDE_EMBRYO = 200  # Its length in pixels.
STACK = (100, 4, 2048, 2048)


def run(data: Path) -> Iterator[str]:
    yield from small_study(data)
    yield from further_photographs(data)
    yield large_stack()


def small_study(data: Path) -> Iterator[str]:
    sheet = _sheet(data, SMALL_STUDY).assign(condition=np.resize(["wt", "mut"], SMALL_STUDY))
    config = {"samples": _saved(sheet), "control": "wt"}
    versions = [replace(version, cache=new_folder()) for version in (ours(), released())]
    first = [version.run(project(config)) for version in versions]
    # In turn, since a machine's speed drifts.
    warm = [[version.run(project(config)) for version in versions] for _ in range(REPEATS)]
    our_run, their_run = (
        replace(own[0], seconds=median(cost.seconds for cost in own))
        for own in zip(*warm, strict=True)
    )
    yield f"{SMALL_STUDY} photographs of a mutant and its control: {our_run.beside(their_run)}"
    yield our_run.costliest()
    yield (
        f"the first run after installing: {first[0].seconds / our_run.seconds:.2f}x a later one's "
        f"time; 0.2.0 {first[1].seconds / their_run.seconds:.2f}x"
    )


def further_photographs(data: Path) -> Iterator[str]:
    sheet = _sheet(data, MANY + ADDED)
    studies = [project({"samples": _saved(sheet[:count])}) for count in (FEW, MANY)]
    decodes = [_decoding(sheet["image"][:FEW])]
    few, many = (ours().run(study, "matrix") for study in studies)
    decodes.append(_decoding(sheet["image"][:FEW]))
    further = (many.core_seconds - few.core_seconds) / (MANY - FEW)
    yield (
        f"a further photograph between {FEW} and {MANY:,}: {further * 1e3:.1f} core-ms, Pillow's "
        f"decoding {mean(decodes) * 1e3:.1f}: {further / mean(decodes):.2f}x its time"
    )
    yield f"{many.costliest()}; {many.memory()}"

    (studies[1] / "config.yaml").write_text(f"samples: {_saved(sheet)}\n")
    added = ours().run(studies[1], "matrix", note_images=True)
    read = {path for paths in added.jobs["images"] for path in paths}
    yield (
        f"adding {ADDED} to {MANY:,}: {len(read)} photographs are read, in "
        f"{added.seconds / many.seconds:.2f}x the first run's time"
    )

    slide = write_slide(data, "stained", FEW, SLIDE_EMBRYO, new_folder())[0]
    study = project({"samples": _saved(sheet[:1].assign(image=slide))})
    cost = ours().run(study, "matrix")
    found = len(pd.read_csv(study / "results/embryos.tsv", sep="\t"))
    yield (
        f"a slide with {found} embryos: {cost.core_seconds:.1f} core-s, {FEW} photographs "
        f"{few.core_seconds:.1f}: {cost.core_seconds / few.core_seconds:.2f}x their cost"
    )


def large_stack() -> str:
    """Run a synthetic confocal file of 3.4 GB, with a gene in each of its four channels."""
    rng, path = np.random.default_rng(0), new_folder() / "stack.ome.tif"
    channels = np.zeros(STACK[1:], np.uint16)
    for channel, name in zip(channels, MODULES, strict=False):
        cutout = render_embryo(MODULES[name], rng, (1600, 640))
        channel[700:1340, 200:1800] = 12 * (255 - cutout[..., 1].astype(np.uint16))
    planes = (channel // (1 + abs(z - 50) // 10) for z in range(STACK[0]) for channel in channels)
    tifffile.imwrite(path, planes, shape=STACK, dtype="uint16", metadata={"axes": "ZCYX"})
    sheet = pd.DataFrame({"image": path, "gene": list("abcd"), "channel": range(1, 5)})
    cost = ours().run(project({"samples": _saved(sheet.assign(flip="none"))}), note_images=True)
    path.unlink()
    readers = ", ".join(cost.jobs["rule"][cost.jobs["images"].map(bool)])
    return f"a stack of {STACK}: {cost.seconds:.0f} s, opened by {readers}; {cost.memory()}"


def _sheet(data: Path, count: int) -> pd.DataFrame:
    """Return a sheet of photographs that all differ, and whose flips are not given."""
    originals = sorted(p for p in data.glob("bdgp-photos/*.jp*") if Image.open(p).size == SIZE)
    with ProcessPoolExecutor() as pool:
        paths = list(pool.map(partial(_variant, originals, _photographs()), range(count)))
    genes = [f"gene{index // REPLICATES}" for index in range(count)]
    return pd.DataFrame({"image": paths, "gene": genes, "stage": "4-6", "view": "lateral"})


_photographs = cache(new_folder)


def _variant(originals: list[Path], folder: Path, number: int) -> Path:
    """Save a real photograph, mirrored, stretched a little and lit anew, in its own quality."""
    rng, path = np.random.default_rng(number), folder / f"{number}.jpg"
    original = JpegImageFile(originals[number % len(originals)])
    left, top, right, bottom = rng.integers(1, 40, 4)
    part = original.crop((left, top, SIZE[0] - right, SIZE[1] - bottom))
    across, down = rng.choice([-1, 1], 2)
    pixels = np.asarray(part.resize(SIZE, Image.Resampling.NEAREST))[::down, ::across]
    # No two replicates of a gene are one embryo in one light, which would pass for copies.
    light = 1 - 0.1 * (number % REPLICATES // len(originals))
    image = Image.fromarray(pixels).point((np.arange(768) % 256 * light).round())
    image.save(path, qtables=original.quantization, subsampling=get_sampling(original))
    return path


def _saved(sheet: pd.DataFrame) -> Path:
    sheet.to_csv(path := new_folder() / "samples.tsv", sep="\t", index=False)
    return path


def _decoding(paths: "pd.Series[Path]") -> float:
    """Return the core-seconds in which Pillow decodes one photograph in full."""
    started = time.process_time()
    for path in paths:
        Image.open(path).load()
    return (time.process_time() - started) / len(paths)
