"""What jobs remember of each picture, so that no file is read more often than it must be.

Snakemake reruns a whole chunk when one of its pictures is new. The job then recalls what it found
in the others. Jobs also hand on what was slow to decode: a small copy of each large photograph, and
the projection of each stack. All of it is named by a digest of whatever it depends on, so nothing
can be out of date, and any of it may be deleted.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from embryomap.checksums import PlannedFiles, replace_bytes, short_digest
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import OUTLINING_SIDE, decode_file, picture_of
from embryomap.io.microscopes.rasters import Raster, StackSettings
from embryomap.measure.sources import Reader, Row

Answer = TypeVar("Answer")
ARRAY_PARTS = ("ndarray", "dtype", "scalar", "_reconstruct", "_frombuffer")


def digest_of(value: object) -> str:
    """Return a digest of a value's contents, whichever of its parts are one object."""
    pickler = pickle.Pickler(buffer := io.BytesIO(), protocol=4)
    pickler.fast = True  # This writes a repeated object out again, and not as a reference.
    pickler.dump(value)
    return short_digest(buffer.getvalue())


class _DataUnpickler(pickle.Unpickler):
    """Builds only arrays and our own dataclasses, so that a results folder cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if package == "numpy" and name in ARRAY_PARTS:
            return super().find_class(module, name)
        if package == "embryomap" and is_dataclass(found := super().find_class(module, name)):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is no data. Delete work/remembered.")


def _load(file: Path) -> Any:
    with file.open("rb") as stream:
        return _DataUnpickler(stream).load()


@dataclass
class Memory:
    """One job's memory. `name` is the job's, such as `outline-4-6_lateral-b01`.

    Without a `folder`, it lasts only as long as the object, and recalls no answers.
    """

    folder: Path | None = None
    name: str = ""
    planned: PlannedFiles = field(default_factory=lambda: PlannedFiles({}))
    _answers: dict[str, Any] = field(default_factory=dict)
    _last_raster: dict[str, Raster] = field(default_factory=dict)

    @cached_property
    def read(self) -> Reader:
        """Read as `read_picture` does. The last pictures are kept, since embryos share them."""
        return lru_cache(maxsize=2)(self._read)

    def recall(self, rows: list[Row], question: object, work: Callable[[], Answer]) -> Answer:
        """Return the answer of `work`, which may depend only on `question` and the rows' files."""
        if self.folder is None:
            return work()
        contents = [self.planned.content_of(*picture) for row in rows for picture in row.pictures]
        key = digest_of((rows, contents, question))
        answer: Answer = self._earlier_answers[key] if key in self._earlier_answers else work()
        self._answers[key] = answer
        return answer

    def save(self) -> None:
        """Keep this job's answers for its next run, and forget those that it no longer needed."""
        if self.folder and not self.planned.changed(self.planned.checksums):
            replace_bytes(self.folder / "answers" / self.name, pickle.dumps(self._answers))

    @cached_property
    def _earlier_answers(self) -> dict[str, Any]:
        """A chunk that has been halved has a longer name, so shorter names are tried too."""
        for length in range(len(self.name), 0, -1):
            if self.folder and (file := self.folder / "answers" / self.name[:length]).exists():
                return dict(_load(file))
        return {}

    def _read(self, path: str, stacks: StackSettings | None, side: int, scene: str) -> Picture:
        stacks = stacks or StackSettings()
        decoding = replace(stacks, is_transmitted=None)
        key = short_digest(ascii([self.planned.content_of(path, scene), scene, decoding]).encode())
        file = self.folder / "pictures" / key if self.folder else None
        raster = self._last_raster.get(key)
        if raster is None and file and file.exists():
            raster = _load(file)
        if raster is None or (raster.is_reduced and side != OUTLINING_SIDE):
            raster = decode_file(path, decoding, side, scene)
            if raster.is_photograph and side != OUTLINING_SIDE:
                # To reduce this copy later would give other pixels than to decode a smaller one.
                return picture_of(raster, stacks, side)
            has_changed = self.planned.changed(self.planned.pictures.get((path, scene), ()))
            if file and (raster.is_reduced or raster.projection) and not has_changed:
                replace_bytes(file, pickle.dumps(raster))
        self._last_raster = {key: raster}
        return picture_of(raster, stacks, side)
