"""The time from a 1520x1080 photograph to its matrix row, beside Pillow only decoding it."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.common import elastic_mesh, matrix_row, seconds


def run(data: Path) -> Iterator[str]:
    paths = [
        p for p in sorted(data.glob("bdgp-photos/*.jp*")) if Image.open(p).size == (1520, 1080)
    ]
    mesh = elastic_mesh(311)
    ours = seconds(lambda: [matrix_row(path, mesh) for path in paths], 9) / len(paths)
    peer = seconds(lambda: [Image.open(path).load() for path in paths], 9) / len(paths)
    yield f"ours {ours * 1e3:.0f} ms, Pillow {peer * 1e3:.1f} ms: {ours / peer:.1f}x its time"
