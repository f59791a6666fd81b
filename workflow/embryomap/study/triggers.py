"""Values for `params` that change exactly when a job's result could.

The ledger compares the repr of each param with that of the run that made the result.
"""

import ast
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from embryomap import MODULE_OF
from embryomap.checksums import short_digest

LIBRARY = Path(__file__).parents[1]
PUBLIC = {f"embryomap.{name}": f"embryomap.{module}" for name, module in MODULE_OF.items()}


class Digested(dict[str, Any]):
    """Bulky params. The job gets all of them; what is stored and printed is a digest."""

    def __repr__(self) -> str:
        return f"<digest {short_digest(json.dumps(self).encode())}>"


def code_digest(*sources: Path) -> str:
    """Covers these files, the library modules that they import at any depth, and their data."""
    reached, queue = set(sources), list(sources)
    while queue:
        new = set(_imports(queue.pop())) - reached
        reached |= new
        queue += [path for path in new if path.suffix == ".py"]
    return short_digest("".join(sorted(map(_source_digest, reached))).encode())


@cache
def _source_digest(path: Path) -> str:
    return short_digest(path.read_bytes())


@cache
def _imports(source: Path) -> list[Path]:
    """A module's data lies in a folder beside it, named `<module>_data`."""
    found = [path for path in source.with_name(f"{source.stem}_data").rglob("*") if path.is_file()]
    for name in _imported_names(ast.parse(source.read_bytes()).body):
        package, *parts = PUBLIC.get(name, name).split(".")
        base = LIBRARY.joinpath(*parts)
        candidates = [base.with_suffix(".py"), base / "__init__.py"]
        found += [path for path in candidates if package == LIBRARY.name and path.is_file()]
    return found


def _imported_names(statements: list[Any]) -> Iterator[str]:
    """At any depth, but not those that only a type checker reads."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names))
        elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                yield from _imported_names(getattr(node, block, []))
