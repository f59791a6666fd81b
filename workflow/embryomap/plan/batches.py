"""Share images among jobs, so that adding one disturbs no other batch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

LARGEST_BATCH, LARGEST_OF_MANY = 1000, 4000
MANY = 8
"""Once a dataset has this many batches, each may grow larger, since a job is slow to start."""


def assign_batches(images: Iterable[str], setting: str | int) -> dict[str, list[str]]:
    """`setting` is "auto", "per_image" or a number of batches. Batches follow the name's hash."""
    hashes = {image: hashlib.sha256(image.encode()).hexdigest()[:16] for image in sorted(images)}
    if setting == "auto":
        return _split({image: f"{int(code, 16):064b}" for image, code in hashes.items()}, "")
    batches = defaultdict(list)
    for image, code in hashes.items():
        name = code if setting == "per_image" else f"{int(code, 16) % int(setting)}of{setting}"
        batches[name].append(image)
    return dict(sorted(batches.items()))


def _split(bits: dict[str, str], prefix: str) -> dict[str, list[str]]:
    """A batch that grows too large is halved by the next bit of the hash."""
    if len(bits) <= (LARGEST_BATCH if 2 ** len(prefix) < MANY else LARGEST_OF_MANY):
        return {f"b{prefix}": list(bits)} if bits else {}
    halves = (prefix + "0", prefix + "1")
    first, second = (_split({i: b for i, b in bits.items() if b.startswith(h)}, h) for h in halves)
    return first | second
