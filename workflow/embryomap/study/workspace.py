"""The results folder while a run writes to it: who may write, and which files are the workflow's.

Snakemake decides what to rerun from its records in `.snakemake/`, and it deletes a job's outputs
before the job starts. This module covers what Snakemake cannot know: that its records may describe
other files than those in the folder, and that a file may be the user's.
"""

import contextlib
import json
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from embryomap import __version__
from embryomap.checksums import file_checksum, replace_text, short_digest
from embryomap.errors import InputError

LIBRARY = Path(__file__).parents[1]
SNAKEMAKE_RECORDS = Path(".snakemake")
WORK = "work"  # Holds nothing of the user's, and nothing that cannot be made again.
KEPT = "kept"  # Holds copies of the files that a result has replaced.
NEVER_LEFT_OVER = {"demo", "reproduce"}


@dataclass(frozen=True)
class Workspace:
    """A results folder, given by its path from the working directory."""

    folder: Path

    @classmethod
    def from_stamp(cls, stamp: str) -> "Workspace":
        """Return the workspace of a job, which has the stamp among its inputs."""
        return cls(Path(json.loads(Path(stamp).read_bytes())["results"]))

    def stamp(self) -> Path:
        """Return the file that every job has as an input, so that a change to it reruns them all.

        It changes with the package's version. It also changes when Snakemake's records do not
        describe this folder: because the folder was copied without them, or restored from a backup,
        or last written from another working directory. Snakemake would then judge by dates alone,
        and miss an edit of the config.
        """
        stamp = self.records / "stamp.json"
        last_writer = _text_of(self._writer_file)
        is_known = stamp.exists() and last_writer == _text_of(self._writer_copy)
        if not is_known or json.loads(stamp.read_bytes())["version"] != __version__:
            content = {"results": str(self.folder), "version": __version__, "id": uuid.uuid4().hex}
            replace_text(stamp, json.dumps(content))
            replace_text(self._writer_copy, last_writer)
        return stamp

    @property
    def records(self) -> Path:
        """Our notes on this folder, which stay with Snakemake's own and are lost with them."""
        return SNAKEMAKE_RECORDS / "embryomap" / short_digest(bytes(self.folder))

    def refuse_if_in_use(self) -> None:
        """Stop if a run from another working directory is writing here.

        Snakemake's own lock keeps out only the runs from the same working directory.
        """
        other = self._other_writer()
        if other and any((other / SNAKEMAKE_RECORDS).glob("locks/*")):
            raise InputError(
                f"Another run, in {other}, is writing to {self.folder}. Wait for it to end. "
                "If it has crashed, run `snakemake --unlock` there."
            )

    def hold_to_plan(self, plan: object, is_cluster_job: bool) -> None:
        """Stop a job on a cluster if its `plan` is not the one with which its run began.

        Such a job reads the config and the sheet again. Snakemake would record what it made from
        an edited one as made from the original. Jobs inherit the run's environment variables.
        """
        name = f"EMBRYOMAP_PLAN_{short_digest(bytes(self.folder))}"
        digest = short_digest(json.dumps(plan, sort_keys=True).encode())
        if not is_cluster_job:
            os.environ[name] = digest
        elif os.environ.get(name, digest) != digest:
            raise InputError(
                "The config, or a file that it names, has changed since this run began. "
                "Start the run again."
            )

    def claim(self) -> None:
        """Note that a new run from this working directory has started to write here."""
        self._note_writer(run=uuid.uuid4().hex)
        for outdated in set(self.memory.parent.glob("*/")) - {self.memory}:
            shutil.rmtree(outdated)

    @cached_property
    def memory(self) -> Path:
        """The folder of what jobs remember. It is another for each stamp, and each library."""
        files = (*LIBRARY.rglob("*.py"), *LIBRARY.rglob("*.onnx"))
        library = sorted(path.stat().st_mtime_ns for path in files)
        stamp = (self.records / "stamp.json").read_bytes()
        return self.folder / WORK / "remembered" / short_digest(stamp + repr(library).encode())

    def claim_for_job(self, config: object) -> None:
        """Note a job's working directory and config, since a module's `onstart` is not called.

        All the jobs of a run note the same, so it does not matter which of them does so last.
        """
        writer = json.loads(_text_of(self._writer_file) or "{}")
        digest = short_digest(repr(config).encode())
        if writer.get("config") != digest or self._other_writer():
            self._note_writer(run=writer.get("run", ""), config=digest)

    def _note_writer(self, **facts: str) -> None:
        self.refuse_if_in_use()
        if not self._checksum_files.exists() and self.written:
            # Earlier versions list their files in the manifest alone, which this run replaces.
            replace_text(self._checksum_files / "earlier.json", json.dumps(self.written))
        writer = {"working_directory": os.getcwd(), "results": os.path.realpath(self.folder)}
        for path in (self._writer_file, self._writer_copy):
            replace_text(path, json.dumps(writer | facts))

    def record(self, outputs: Iterable[str]) -> None:
        """Note the checksums of what a job has written, by which a later edit is recognised."""
        # Each folder gets a record of its own, since a job may write to other folders next time.
        by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        for path in filter(self.is_result, outputs):
            by_folder[os.path.dirname(path)][self.name_of(path)] = file_checksum(path)
        for checksums in by_folder.values():
            file_name = f"job-{short_digest(min(checksums).encode())}.json"
            replace_text(self._checksum_files / file_name, json.dumps(checksums))

    @cached_property
    def written(self) -> dict[str, str]:
        """The checksum of each result as the workflow last wrote it, by its name in the folder."""
        from embryomap.io.results.folder import MANIFEST, read_manifest  # Slow to import.

        checksums = read_manifest(self.folder / MANIFEST)
        for path in sorted(self._checksum_files.glob("*.json")):
            checksums |= json.loads(path.read_bytes())
        return checksums

    def keeping_receipts(self, path: str, checksum: Callable[[str], str]) -> list[str]:
        """Return a receipt for each copy that was kept of this result, or must be kept now.

        One must be kept if the file is not on record exactly as it is, since it may be the user's.
        The receipt of kept/N/NAME is work/kept/N/NAME. The copy itself is no job's output, so that
        Snakemake never deletes it.
        """
        name = self.name_of(path)
        receipts = [kept / name for kept in self._kept_folders if (kept / name).exists()]
        if os.path.exists(path) and self.written.get(name) != checksum(path):
            for number in count(1):
                receipt = self.folder / WORK / KEPT / str(number) / name
                if not receipt.exists() and not (self.folder / KEPT / str(number) / name).exists():
                    break
            receipts.append(receipt)
        return list(map(str, receipts))

    def leftovers(self, current: Iterable[str]) -> list[Path]:
        """Return the results of earlier configs, as far as they are on record and unchanged."""
        in_use = set(map(os.path.realpath, current))
        return [
            path
            for name, checksum in sorted(self.written.items())
            if NEVER_LEFT_OVER.isdisjoint(name.split("/"))
            and (path := self.folder / name).is_file()
            and os.path.realpath(path) not in in_use
            and file_checksum(path) == checksum
        ]

    def remove_leftovers(self, current: Iterable[str]) -> int:
        """Delete the leftovers, and the folders that this empties. Return how many there were."""
        leftovers = self.leftovers(current)
        for path in leftovers:
            path.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)
        return len(leftovers)

    def list_leftovers(self, current: Iterable[str]) -> list[str]:
        """Write work/leftovers.txt, and return a sentence for the user if it names any file."""
        leftovers = self.leftovers(current)
        listing = self.folder / WORK / "leftovers.txt"
        replace_text(listing, "".join(f"{path}\n" for path in leftovers))
        if not leftovers:
            return []
        return [
            f"{len(leftovers)} files are left over from earlier configs or `reproduce`. "
            f"{listing} names them, and the target remove_leftovers deletes them."
        ]

    def announce(self, topic: str, sentences: Iterable[str]) -> None:
        """Leave sentences for the end of the run. A job on a cluster has no terminal."""
        replace_text(self._announcements / topic, "".join(f"{line}\n" for line in sentences))

    def take_announcements(self) -> list[str]:
        """Return the sentences that jobs have left, sorted by topic, and forget them."""
        topics = sorted(self._announcements.glob("*"))
        lines = [line for topic in topics for line in _text_of(topic).splitlines()]
        shutil.rmtree(self._announcements, ignore_errors=True)
        return list(dict.fromkeys(lines))

    def name_of(self, path: str) -> str:
        return os.path.relpath(path, self.folder)

    def is_result(self, path: str) -> bool:
        return not self.name_of(path).startswith(f"{WORK}/")

    def _other_writer(self) -> Path | None:
        """Return the working directory that last wrote here, if it is another than ours."""
        if not self._writer_file.exists():
            return None
        writer = json.loads(self._writer_file.read_bytes())
        directory = Path(writer["working_directory"])
        # A copy of the folder still names the original's writer, which does not write to the copy.
        is_same_folder = writer["results"] == os.path.realpath(self.folder)
        if is_same_folder and directory.is_dir() and not directory.samefile("."):
            return directory
        return None

    @cached_property
    def _kept_folders(self) -> list[Path]:
        return sorted((self.folder / WORK / KEPT).glob("*"))

    @property
    def _writer_file(self) -> Path:
        return self.folder / WORK / "writer.json"

    @property
    def _writer_copy(self) -> Path:
        return self.records / "writer.json"

    @property
    def _checksum_files(self) -> Path:
        return self.folder / WORK / "written"

    @property
    def _announcements(self) -> Path:
        return self.folder / WORK / "announcements"


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""
