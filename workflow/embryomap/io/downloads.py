"""Fetch files politely: over one connection, with back-off, and never twice.

Tell the file that was asked for from a page, an empty reply, or a part of the file.
"""

import gzip
import io
import logging
import os
import struct
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import urljoin

import pandas as pd
import requests
import urllib3
from PIL import Image
from requests.adapters import HTTPAdapter

from embryomap import __version__
from embryomap.checksums import file_checksum
from embryomap.errors import InputError
from embryomap.io.download_cache import RetryPolicy, recorded_refusal, refusal_path
from embryomap.progress import progress

GZIP_SIGNATURE = b"\x1f\x8b"
TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
IMAGE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"BM", *TIFF_SIGNATURES)
CUT_SHORT = "the server's reply was cut short or damaged"


class BadReplyError(Exception):
    """The server answered, but not with the file. Asking again may help."""


def whole_file(content: bytes, name: str) -> bytes:
    """The table or ontology, gzipped once if its name ends in .gz, and else not at all."""
    gzipped, plain = _unwrapped(content)
    text = plain.removeprefix(b"\xef\xbb\xbf").lstrip()
    wanted = gzipped if name.lower().endswith(".gz") else plain
    if wanted is None or not text or text.startswith(b"<"):
        raise BadReplyError("the server gave a web page or nothing, not the file")
    return wanted


def whole_image(content: bytes) -> bytes:
    _, image = _unwrapped(content)
    if not image.startswith(IMAGE_SIGNATURES):
        raise BadReplyError("the server sent a page that is no image")
    try:
        _read_to_end(image)
    except Image.DecompressionBombError:
        pass  # Its size rejects it later.
    except (OSError, SyntaxError, ValueError, LookupError, RuntimeError, struct.error):
        raise BadReplyError(CUT_SHORT) from None
    return image


def _unwrapped(content: bytes) -> tuple[bytes | None, bytes]:
    """The innermost gzip file, if there is one, and what it holds.

    Content-Encoding cannot decide this: one server labels a .gz file with it, and the next
    compresses that file a second time.
    """
    gzipped = None
    while content.startswith(GZIP_SIGNATURE):
        try:
            gzipped, content = content, gzip.decompress(content)
        except (OSError, EOFError, zlib.error):
            raise BadReplyError(CUT_SHORT) from None
    return gzipped, content


def _read_to_end(image: bytes) -> None:
    if image.startswith(TIFF_SIGNATURES):
        import tifffile  # Slow to import.

        with tifffile.TiffFile(io.BytesIO(image)) as tiff:
            last = tiff.pages[-1]
            if last.dataoffsets[-1] + last.databytecounts[-1] > len(image):
                raise BadReplyError(CUT_SHORT)
        return
    with Image.open(io.BytesIO(image)) as opened:
        if opened.format == "PNG":
            opened.verify()
        else:
            opened.draft(None, (1, 1))
            opened.load()


GONE = (404, 410)
WORTH_RETRYING = (408, 429, *range(500, 600))
LONGEST_WAIT = 600
NO_SUCH_FILE = "the server has no such file (404)"
MANY_GONE = 5
"""So many 404s in a row suggest a wrong address, not gaps in the collection."""
WITNESSES = 3
RUN_AGAIN = "Run again later; only what is missing will be fetched."

log = logging.getLogger(__name__)


class BrokenTransferError(BadReplyError):
    """The connection's fault, and so no reason to reject an image."""


class CappedRetry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return min(super().parse_retry_after(retry_after), LONGEST_WAIT)
        except urllib3.exceptions.InvalidHeader:
            return 0


class Downloader:
    """urllib3 retries until a reply's headers are in. `_tries` repeats one whose content is bad."""

    def __init__(self, patience: RetryPolicy) -> None:
        self.patience = patience
        retry = CappedRetry(
            total=patience.retries,
            status_forcelist=WORTH_RETRYING,
            backoff_factor=patience.backoff_seconds,
            backoff_max=LONGEST_WAIT,
            raise_on_status=False,
        )
        self.session = requests.Session()
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry))
        self.session.headers.update(
            {"User-Agent": f"embryomap/{__version__}", "Accept-Encoding": "identity"}
        )

    def fetch_file(self, address: str, path: str) -> pd.DataFrame:
        """A file that the run cannot do without. Returns its receipt."""
        if not _reuse(path, lambda content: whole_file(content, path)):
            _store(self._get_file(address, path), path)
        return _receipts([address], [path])

    def fetch_images(self, addresses: Sequence[str], paths: Sequence[str]) -> pd.DataFrame:
        """An image that a working server withholds is noted, and becomes a rejected row.

        Only a 404 is believed the next time.
        """
        path_of = dict(zip(addresses, paths, strict=True))
        wanted = [
            address
            for address, path in path_of.items()
            if not _reuse(path, whole_image) and NO_SUCH_FILE not in recorded_refusal(path)
        ]
        faults: dict[str, BadReplyError] = {}
        gone: list[str] = []  # The 404s since the last image came.
        in_doubt: list[str] = []  # The other images that have first failed since then.
        for _ in self._tries():
            for address in progress(wanted, "Downloads", len(wanted)):
                try:
                    image = self._get_image(address)
                except BadReplyError as fault:
                    log.warning("%s: %s", address, fault)
                    in_doubt += [address] * (address not in faults)
                    faults[address] = fault
                    continue
                faults.pop(address, None)
                if image is None:
                    gone.append(address)
                    continue
                _store(image, path_of[address])
                refusal_path(path_of[address]).unlink(missing_ok=True)
                for missing in gone:
                    _note(NO_SUCH_FILE, path_of[missing])
                gone, in_doubt = [], []
            if not (wanted := list(faults)):
                break
        for address, failure in faults.items():
            if isinstance(failure, BrokenTransferError):
                raise InputError(f"{address}: {failure}. {RUN_AGAIN}")
        reasons = {address: str(faults[address]) for address in in_doubt if address in faults}
        if len(gone) >= MANY_GONE:
            reasons |= dict.fromkeys(gone, NO_SUCH_FILE)
        if reasons and not self._serves_images(path_of):
            address, reason = next(iter(reasons.items()))
            raise InputError(
                f"{address}: {reason}, and it gives no other image either. Check bdgp.images, "
                f"and whether the site is down. {RUN_AGAIN}"
            )
        for address in gone:
            _note(NO_SUCH_FILE, path_of[address])
        for address, failure in faults.items():
            _note(f"{failure} (--forcerun download_images asks again)", path_of[address])
        return _receipts(addresses, paths)

    def _tries(self) -> Iterator[None]:
        yield
        for retry in range(self.patience.retries):
            time.sleep(min(self.patience.backoff_seconds * 2**retry, LONGEST_WAIT))
            yield

    def _get_file(self, address: str, path: str) -> bytes:
        for _ in self._tries():
            try:
                content, has_length = self._get(address)
                if content is None:
                    raise InputError(
                        f"{address}: the server gave no such file. Check the address under `bdgp`."
                    )
                file = whole_file(content, path)
                # Plain text without a length has no end mark. Two cuts seldom fall in one place.
                if not (has_length or content.startswith(GZIP_SIGNATURE)) and (
                    not content.endswith(b"\n") or self._get(address)[0] != content
                ):
                    raise BadReplyError(CUT_SHORT)
                return file
            except BadReplyError as fault:
                log.warning("%s: %s", address, fault)
                failure = fault
        raise InputError(
            f"{address}: {failure}. {RUN_AGAIN} If this lasts, check the address under `bdgp`, "
            f"or save the file yourself as {path}."
        )

    def _get_image(self, address: str) -> bytes | None:
        content, _ = self._get(address)
        return None if content is None else whole_image(content)

    def _serves_images(self, path_of: dict[str, str]) -> bool:
        """Whether the server still gives an image that it gave before."""
        for address in islice(_fetched_before(path_of), WITNESSES):
            try:
                if self._get_image(address):
                    return True
            except BadReplyError as fault:
                log.warning("%s: %s", address, fault)
        return False

    def _get(self, address: str) -> tuple[bytes | None, bool]:
        """The content, or None if the server has none, and whether HTTP vouches for its length."""
        try:
            reply = self.session.get(address, stream=True, timeout=self.patience.timeout_seconds)
        except requests.RequestException as error:
            raise InputError(f"{address}: {_connection_failed(error)}. {RUN_AGAIN}") from None
        with reply:
            answer = f"the server answered {reply.status_code} {reply.reason}"
            if reply.status_code in WORTH_RETRYING:
                raise InputError(f"{address}: {answer}. {RUN_AGAIN}")
            # gzip is left to the checks, which know whether the file itself is a .gz.
            is_gzip = "gzip" in reply.headers.get("Content-Encoding", "").lower()
            try:
                content = reply.raw.read(decode_content=not is_gzip)
            except urllib3.exceptions.HTTPError as error:
                raise BrokenTransferError(_connection_failed(error)) from None
        if reply.status_code not in (200, *GONE):
            raise BadReplyError(answer)
        has_length = "Content-Length" in reply.headers or reply.raw.chunked
        return content if reply.ok else None, has_length


def _connection_failed(error: Exception) -> str:
    return f"the connection failed or timed out ({type(error).__name__})"


def _fetched_before(path_of: dict[str, str]) -> Iterator[str]:
    """Addresses of cached images: the batch's own, then those in the folders around its first."""
    yield from (address for address, path in path_of.items() if os.path.exists(path))
    address, path = next(iter(path_of.items()))
    for other in Path(path).parent.parent.glob("*/*"):
        if other.suffix == Path(path).suffix:
            yield urljoin(address, f"../{other.parent.name}/{other.name}")


def _reuse(path: str, whole: Callable[[bytes], bytes]) -> bool:
    """Whether the cache has this file whole. One that is only gzip-encoded is mended in place."""
    if not os.path.exists(path):
        return False
    cached = Path(path).read_bytes()
    try:
        content = whole(cached)
    except BadReplyError:
        log.warning("%s is damaged, and is fetched again.", path)
        return False
    if content != cached:
        _store(content, path)
    return True


def _note(reason: str, path: str) -> None:
    _store(f"not downloaded: {reason}".encode(), refusal_path(path))


def _store(content: bytes, path: str | Path) -> None:
    """A file appears under its name only when it is whole."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    partial = Path(f"{path}.{os.getpid()}.part")
    partial.write_bytes(content)
    partial.replace(path)


def _receipts(addresses: Sequence[str], paths: Sequence[str]) -> pd.DataFrame:
    rows = [
        (address, path, os.path.getsize(path), file_checksum(path), "")
        if os.path.exists(path)
        else (address, path, 0, "", recorded_refusal(path))
        for address, path in zip(addresses, paths, strict=True)
    ]
    return pd.DataFrame(rows, columns=["address", "path", "bytes", "sha256", "reason"])
