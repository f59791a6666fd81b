"""The results folder's own record of which files the workflow wrote, and from what."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from embryomap.checksums import Checksums, replace_text, short_digest
from embryomap.errors import InputError
from embryomap.study.recovery import recover_checksums

WORK = "work"
"""The subfolder that holds nothing of the user's, and nothing that cannot be made again."""
MOST_NAMED = 20


class Entry(NamedTuple):
    """Both are empty while a file's job runs. Only its success gives a recipe."""

    checksum: str = ""
    recipe: str = ""


class Ledger:
    """Keeps names relative to the folder, so that it holds wherever the folder is copied."""

    def __init__(self, folder: str, checksum: Checksums, is_output: Callable[[str], bool]) -> None:
        self._folder, self._checksum = folder, checksum
        self._path = Path(folder, WORK, "ledger.jsonl")
        self._entries: dict[str, Entry] = {}
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # A kill or a full disk cut the line short.
                    name, *entry = json.loads(line)
                    self._entries[name] = Entry(*entry)
        else:
            recovered = recover_checksums(folder, checksum, is_output)
            self._entries = {name: Entry(found) for name, found in recovered.items()}

    def begin(self, outputs: Collection[str]) -> None:
        self.refuse_foreign(outputs)  # A user may have edited one since the run started.
        self._append({self._name(path): Entry() for path in outputs})

    def finish(self, outputs: Iterable[str], inputs: Iterable[str], params: str) -> None:
        recipe, written = self._recipe(inputs, params), filter(os.path.isfile, outputs)
        self._append({self._name(path): Entry(self._checksum(path), recipe) for path in written})

    def why_stale(self, outputs: Iterable[str], inputs: Iterable[str], params: str) -> str:
        """Nothing, if these very files were made from these inputs and params."""
        recipe = self._recipe(inputs, params)
        for path in outputs:
            entry = self._entry(path)
            if not entry.recipe:
                return f"{path} is not on record as finished"
            if entry.recipe != recipe:
                return f"{path} was made from other settings, inputs or code"
            if not (self._is_ours(path) if os.path.exists(path) else self._is_work(path)):
                return f"{path} is missing or damaged"
        return ""

    def refuse_foreign(self, outputs: Iterable[str]) -> None:
        """Stop if a result would take the place of a file that is not as the workflow left it."""
        foreign = sorted(
            f"  {path} ({'changed since' if self._entry(path).checksum else 'not'} written by it)"
            for path in outputs
            if not self._is_work(path) and os.path.lexists(path) and not self._is_ours(path)
        )
        if foreign:
            more = [f"  and {len(foreign) - MOST_NAMED} more"] * (len(foreign) > MOST_NAMED)
            head = "These files have the names of results, but are not the workflow's own:"
            remedy = "Move or delete them, or set `results` to another folder. None was touched."
            raise InputError("\n".join([head, *foreign[:MOST_NAMED], *more, remedy]))

    def own_files(self) -> list[str]:
        """Those outside the work folder that are still as the workflow left them."""
        paths = (os.path.join(self._folder, name) for name in sorted(self._entries))
        return [path for path in paths if not self._is_work(path) and self._is_ours(path)]

    def compact(self) -> None:
        """Rewrite the record with a line for each file. A failed job leaves no claim to a name."""
        self._entries = {
            name: entry
            for name, entry in self._entries.items()
            if entry.checksum or Path(self._folder, name).exists()
        }
        replace_text(self._path, _lines(self._entries))

    def close(self) -> None:
        """Record what unfinished jobs have left, so that a later edit is known as the user's."""
        for name, entry in self._entries.items():
            if not entry.checksum and os.path.isfile(path := os.path.join(self._folder, name)):
                self._entries[name] = Entry(self._checksum(path))
        self.compact()

    def _recipe(self, inputs: Iterable[str], params: str) -> str:
        sources = [(self._name(path), self._entry(path).checksum) for path in inputs]
        return short_digest(json.dumps([params, sources]).encode())

    def _is_ours(self, path: str) -> bool:
        entry = self._entries.get(self._name(path))
        if entry is None or not os.path.isfile(path):
            return False
        return not entry.checksum or entry.checksum == self._checksum(path)

    def _is_work(self, path: str) -> bool:
        return self._name(path).startswith(f"{WORK}/")

    def _entry(self, path: str) -> Entry:
        return self._entries.get(self._name(path), Entry())

    def _name(self, path: str) -> str:
        return path.removeprefix(os.path.join(self._folder, ""))

    def _append(self, entries: Mapping[str, Entry]) -> None:
        self._entries.update(entries)
        with open(self._path, "a", encoding="utf-8") as stream:
            stream.write(_lines(entries))


def _lines(entries: Mapping[str, Entry]) -> str:
    return "".join(f"{json.dumps([name, *entry])}\n" for name, entry in entries.items())
