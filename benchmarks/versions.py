"""Run this version of the workflow, or version 0.2.0, on two cores, and say what that has cost.

Core-seconds are the whole machine's busy time in /proc/stat, which misses no process, whether or
not it is waited for. So this needs Linux, and a machine that does nothing else.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd

RELEASE = "6c24598"  # Version 0.2.0.
REPOSITORY = Path(__file__).parents[1]
JOB_METER = Path(__file__).with_name("job_meter")
SCRATCH = TemporaryDirectory()


def new_folder() -> Path:
    return Path(mkdtemp(dir=SCRATCH.name))


def project(config: Mapping[str, object]) -> Path:
    """Return a new working directory with this config."""
    folder = new_folder()
    (folder / "config.yaml").write_text(json.dumps(config, default=str))
    return folder


@dataclass(frozen=True)
class Cost:
    """`jobs` has a row from the job meter for each job. Version 0.2.0 forks its jobs, unmetered."""

    seconds: float
    core_seconds: float
    jobs: pd.DataFrame

    def beside(self, released: "Cost") -> str:
        speed = released.seconds / self.seconds
        return f"ours {self.seconds:.1f} s, 0.2.0 {released.seconds:.1f} s: {speed:.2f}x its speed"

    def memory(self) -> str:
        """Name the largest job, and the one that came nearest to the memory that it asks for."""
        shares = self.jobs["peak_mb"] / self.jobs["mem_mb"]
        largest, nearest = (self.jobs.loc[by.idxmax()] for by in (self.jobs["peak_mb"], shares))
        return (
            f"{(shares > 1).sum()} of {len(shares)} jobs exceed their mem_mb; the nearest is "
            f"{nearest['rule']}, at {shares.max():.0%}; the largest is {largest['rule']}, with "
            f"{largest['peak_mb']:.0f} MB"
        )

    def costliest(self) -> str:
        by_rule = self.jobs.groupby("rule")["core_seconds"].sum().nlargest(6)
        return "core-seconds: " + ", ".join(f"{rule} {own:.1f}" for rule, own in by_rule.items())


@dataclass(frozen=True)
class Version:
    """A copy of the workflow, with a numba cache of its own that is empty at first."""

    code: Path
    cache: Path

    def run(self, folder: Path, target: str = "all", note_images: bool = False) -> Cost:
        command = [sys.executable, "-m", "snakemake", target, "--cores", "2"]
        command += ["--snakefile", str(self.code / "Snakefile")]
        environment = os.environ | {
            "PYTHONPATH": f"{self.code / 'workflow'}:{JOB_METER}",
            "NUMBA_CACHE_DIR": str(self.cache),
            "PYTHONDONTWRITEBYTECODE": "",
            "NOTE_IMAGES": "yes" if note_images else "",
        }
        (jobs := folder / "jobs.jsonl").write_text("")
        with open(log := folder / "snakemake.log", "w") as stream:
            started, busy = time.perf_counter(), _busy_seconds()
            failed = subprocess.call(
                command, cwd=folder, env=environment, stdout=stream, stderr=stream
            )
            seconds, core_seconds = time.perf_counter() - started, _busy_seconds() - busy
        if failed:
            raise RuntimeError(log.read_text()[-5000:])
        return Cost(seconds, core_seconds, pd.read_json(jobs, lines=True))


@cache
def ours() -> Version:
    return Version(REPOSITORY, new_folder())


@cache
def released() -> Version:
    folder = new_folder()
    archive = folder.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=REPOSITORY, check=True)
    shutil.unpack_archive(archive, folder)
    return Version(folder, new_folder())


def _busy_seconds() -> float:
    user, nice, system, _, _, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")
