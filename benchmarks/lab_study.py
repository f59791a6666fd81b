"""A lab's study of photographs: the wait for its atlas, and the cost of a further photograph.

Core-seconds are the whole machine's busy time in /proc/stat, which misses no process, whether or
not it is waited for. So this needs Linux, and a machine that does nothing else.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory, mkdtemp

from PIL import Image, ImageOps
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

RELEASE = "6c24598"  # Version 0.2.0.
REPOSITORY = Path(__file__).parents[1]
PHOTOGRAPHS, GENES, REPEATS = 60, 3, 3
FEW, MANY, REPLICATES = 200, 2000, 20
DECODES = 200


@dataclass(frozen=True)
class Cost:
    seconds: float
    core_seconds: float


@dataclass(frozen=True)
class Version:
    """A copy of the workflow, with a numba cache of its own that is empty at first."""

    code: Path
    cache: Path

    def cost(self, study: Path, target: str) -> Cost:
        """Of one run from nothing, on two cores."""
        folder = Path(mkdtemp(dir=study))
        (folder / "config.yaml").write_text(f"samples: {study / 'samples.tsv'}\n")
        command = [sys.executable, "-m", "snakemake", target, "--cores", "2"]
        command += ["--snakefile", str(self.code / "Snakefile")]
        own = {"PYTHONPATH": str(self.code / "workflow"), "NUMBA_CACHE_DIR": str(self.cache)}
        environment = os.environ | own | {"PYTHONDONTWRITEBYTECODE": ""}
        with open(log := folder / "snakemake.log", "w") as stream:
            started, busy = time.perf_counter(), _busy_seconds()
            failed = subprocess.call(
                command, cwd=folder, env=environment, stdout=stream, stderr=stream
            )
            cost = Cost(time.perf_counter() - started, _busy_seconds() - busy)
        if failed:
            raise RuntimeError(log.read_text()[-5000:])
        return cost


def run(data: Path) -> Iterator[str]:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        originals = [
            mirrored
            for path in sorted(data.glob("bdgp-photos/*.jp*"))
            if Image.open(path).size == (1520, 1080)
            for mirrored in _mirrorings(path, scratch)
        ]
        ours = Version(REPOSITORY, scratch / "our_cache")
        released = Version(_unpacked(RELEASE, scratch / "released"), scratch / "released_cache")
        yield from _to_the_atlas(ours, released, _study(originals, PHOTOGRAPHS, GENES))
        yield _further_photograph(ours, originals)


def _mirrorings(path: Path, folder: Path) -> Iterator[Path]:
    """Save a photograph in its four poses, since identical replicates would count once."""
    image = JpegImageFile(path)
    poses = image, ImageOps.mirror(image), ImageOps.flip(image), image.rotate(180)
    for number, pose in enumerate(poses):
        target = folder / f"{path.stem}_{number}.jpg"
        pose.save(target, qtables=image.quantization, subsampling=get_sampling(image))
        yield target


def _to_the_atlas(ours: Version, released: Version, study: Path) -> Iterator[str]:
    first = [version.cost(study, "all").seconds for version in (ours, released)]
    # In turn, since a machine's speed drifts.
    warm = [[v.cost(study, "all").seconds for v in (ours, released)] for _ in range(REPEATS)]
    our_time, their_time = map(median, zip(*warm, strict=True))
    yield (
        f"{PHOTOGRAPHS} photographs of {GENES} genes, to the atlas: ours {our_time:.1f} s, "
        f"{RELEASE} {their_time:.1f} s: {our_time / their_time:.2f}x its time"
    )
    yield (
        f"with an empty numba cache: ours {first[0]:.1f} s ({first[0] - our_time:.1f} s more), "
        f"{RELEASE} {first[1]:.1f} s"
    )


def _further_photograph(ours: Version, originals: Sequence[Path]) -> str:
    decodes, costs = [_decoding(originals)], []
    for count in (FEW, MANY):
        costs.append(ours.cost(_study(originals, count, -(-count // REPLICATES)), "matrix"))
        decodes.append(_decoding(originals))
    further, decode = (costs[1].core_seconds - costs[0].core_seconds) / (MANY - FEW), mean(decodes)
    return (
        f"a further photograph between {FEW:,} and {MANY:,}: {further * 1e3:.1f} core-ms, "
        f"Pillow's decode {decode * 1e3:.1f}: {further / decode:.2f}x its time"
    )


def _study(originals: Sequence[Path], photographs: int, genes: int) -> Path:
    """A folder of links to the originals, with a sheet that gives no flips."""
    folder = Path(mkdtemp(dir=originals[0].parent))
    lines = ["image\tgene\tstage\tview\n"]
    for index in range(photographs):
        (folder / f"{index}.jpg").hardlink_to(originals[index % len(originals)])
        lines.append(f"{index}.jpg\tgene{index * genes // photographs}\t4-6\tlateral\n")
    (folder / "samples.tsv").write_text("".join(lines))
    return folder


def _unpacked(commit: str, folder: Path) -> Path:
    archive = folder.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, commit], cwd=REPOSITORY, check=True)
    shutil.unpack_archive(archive, folder)
    return folder


def _decoding(originals: Sequence[Path]) -> float:
    """The core-seconds in which Pillow decodes one photograph in full."""
    started = time.process_time()
    for index in range(DECODES):
        Image.open(originals[index % len(originals)]).load()
    return (time.process_time() - started) / DECODES


def _busy_seconds() -> float:
    user, nice, system, _, _, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")
