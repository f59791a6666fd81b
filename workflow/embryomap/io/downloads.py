"""Download files politely: over one connection, waiting longer after each failure, and only once.

Every reply is checked before it is stored, because servers also answer with error pages, empty
replies and parts of files, and a bad file in the cache would spoil every later run.
"""

import gzip
import io
import logging
import os
import struct
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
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
NO_SUCH_FILE = "the server has no such file (404)"
RUN_AGAIN = "Run again later; only what is missing will be fetched."

NOT_FOUND_STATUSES = (404, 410)
RETRY_STATUSES = (408, 429, *range(500, 600))  # A timeout, too many requests, or a server error.
MAX_WAIT_SECONDS = 600
SUSPICIOUS_404_RUN = 5  # So many 404s in a row suggest a wrong address, not gaps in the collection.
MAX_PROBES = 3  # So many cached images are asked for again, to see whether the server works.

log = logging.getLogger(__name__)


class BadReplyError(Exception):
    """The server answered, but not with the file. Asking again may help."""


class BrokenTransferError(BadReplyError):
    """The connection broke during a reply. That is no reason to reject the image."""


class CappedRetry(urllib3.Retry):
    """Obeys a server's Retry-After header, but never waits longer than MAX_WAIT_SECONDS."""

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return min(super().parse_retry_after(retry_after), MAX_WAIT_SECONDS)
        except urllib3.exceptions.InvalidHeader:
            return 0


@dataclass
class ImageFailures:
    """The addresses that gave no image.

    A failure is blamed on the image only once a later image has arrived. Until then, the whole
    server may be at fault, so the failures since the last arrival are listed apart.
    """

    bad_replies: dict[str, BadReplyError] = field(default_factory=dict)
    recent_bad_replies: list[str] = field(default_factory=list)
    recent_404s: list[str] = field(default_factory=list)

    def in_doubt(self) -> dict[str, str]:
        """Return the reason for each failure that may be the whole server's."""
        reasons = {
            address: str(self.bad_replies[address])
            for address in self.recent_bad_replies
            if address in self.bad_replies
        }
        if len(self.recent_404s) >= SUSPICIOUS_404_RUN:
            reasons |= dict.fromkeys(self.recent_404s, NO_SUCH_FILE)
        return reasons


class Downloader:
    """Fetches files into the cache.

    There are two levels of retries. urllib3 repeats a request until the headers of a reply arrive,
    and this class repeats one whose content turns out to be bad.
    """

    def __init__(self, policy: RetryPolicy) -> None:
        self.policy = policy
        retry = CappedRetry(
            total=policy.retries,
            status_forcelist=RETRY_STATUSES,
            backoff_factor=policy.backoff_seconds,
            backoff_max=MAX_WAIT_SECONDS,
            raise_on_status=False,
        )
        self.session = requests.Session()
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry))
        self.session.headers.update(
            {"User-Agent": f"embryomap/{__version__}", "Accept-Encoding": "identity"}
        )

    def fetch_file(self, address: str, path: str) -> pd.DataFrame:
        """Fetch a file that the run cannot do without, and return a table with its receipt."""
        if not _reuse(path, lambda content: whole_file(content, path)):
            _store(self._get_file(address, path), path)
        return _receipts([address], [path])

    def fetch_images(self, addresses: Sequence[str], paths: Sequence[str]) -> pd.DataFrame:
        """Fetch the images that are not in the cache, and return a receipt for each.

        If a working server withholds an image, the reason is stored in its place, and the image
        is later rejected with it. A 404 is remembered. Other failures are tried again the next
        time. If the server gives no image at all, InputError is raised.
        """
        path_of = dict(zip(addresses, paths, strict=True))
        missing = [
            address
            for address, path in path_of.items()
            if not _reuse(path, whole_image) and NO_SUCH_FILE not in recorded_refusal(path)
        ]
        failures = ImageFailures()
        for _ in self._tries():
            for address in progress(missing, "Downloads", len(missing)):
                self._fetch_image(address, path_of, failures)
            missing = list(failures.bad_replies)
            if not missing:
                break

        for address, error in failures.bad_replies.items():
            if isinstance(error, BrokenTransferError):
                raise InputError(f"{address}: {error}. {RUN_AGAIN}")
        in_doubt = failures.in_doubt()
        if in_doubt and not self._serves_images(path_of):
            address, reason = next(iter(in_doubt.items()))
            raise InputError(
                f"{address}: {reason}, and it gives no other image either. Check bdgp.images, "
                f"and whether the site is down. {RUN_AGAIN}"
            )
        for address in failures.recent_404s:
            _record_refusal(NO_SUCH_FILE, path_of[address])
        for address, error in failures.bad_replies.items():
            _record_refusal(f"{error} (--forcerun download_images asks again)", path_of[address])
        return _receipts(addresses, paths)

    def _fetch_image(self, address: str, path_of: dict[str, str], failures: ImageFailures) -> None:
        """Ask once for an image, and store it or add it to the failures."""
        try:
            image = self._get_image(address)
        except BadReplyError as error:
            log.warning("%s: %s", address, error)
            if address not in failures.bad_replies:
                failures.recent_bad_replies.append(address)
            failures.bad_replies[address] = error
            return
        failures.bad_replies.pop(address, None)
        if image is None:
            failures.recent_404s.append(address)
            return
        _store(image, path_of[address])
        refusal_path(path_of[address]).unlink(missing_ok=True)
        # The server works, so the failures before this image were those images' own.
        for not_found in failures.recent_404s:
            _record_refusal(NO_SUCH_FILE, path_of[not_found])
        failures.recent_404s.clear()
        failures.recent_bad_replies.clear()

    def _tries(self) -> Iterator[None]:
        """Yield once for each try, and wait before all but the first."""
        yield
        for retry in range(self.policy.retries):
            time.sleep(min(self.policy.backoff_seconds * 2**retry, MAX_WAIT_SECONDS))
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
                # Plain text of unknown length could be cut anywhere without showing it. So it is
                # fetched twice, since two cuts seldom fall in the same place.
                shows_cuts = has_length or content.startswith(GZIP_SIGNATURE)
                if not shows_cuts and (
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
        """Tell whether the server still gives an image that it gave before."""
        for address in islice(_fetched_before(path_of), MAX_PROBES):
            try:
                if self._get_image(address):
                    return True
            except BadReplyError as fault:
                log.warning("%s: %s", address, fault)
        return False

    def _get(self, address: str) -> tuple[bytes | None, bool]:
        """Return the content (None for a 404), and whether HTTP would have noticed a cut."""
        try:
            reply = self.session.get(address, stream=True, timeout=self.policy.timeout_seconds)
        except requests.RequestException as error:
            raise InputError(f"{address}: {_connection_failed(error)}. {RUN_AGAIN}") from None
        with reply:
            answer = f"the server answered {reply.status_code} {reply.reason}"
            if reply.status_code in RETRY_STATUSES:
                raise InputError(f"{address}: {answer}. {RUN_AGAIN}")
            # gzip is left to the checks, which know whether the file itself is a .gz.
            is_gzip = "gzip" in reply.headers.get("Content-Encoding", "").lower()
            try:
                content = reply.raw.read(decode_content=not is_gzip)
            except urllib3.exceptions.HTTPError as error:
                raise BrokenTransferError(_connection_failed(error)) from None
        if reply.status_code not in (200, *NOT_FOUND_STATUSES):
            raise BadReplyError(answer)
        has_length = "Content-Length" in reply.headers or reply.raw.chunked
        return content if reply.ok else None, has_length


def whole_file(content: bytes, name: str) -> bytes:
    """Check that a reply is a table or an ontology, and return the bytes to store.

    They are gzipped once if `name` ends in .gz, and otherwise not at all.
    """
    gzipped, plain = _unwrapped(content)
    text = plain.removeprefix(b"\xef\xbb\xbf").lstrip()
    wanted = gzipped if name.lower().endswith(".gz") else plain
    if wanted is None or not text or text.startswith(b"<"):
        raise BadReplyError("the server gave a web page or nothing, not the file")
    return wanted


def whole_image(content: bytes) -> bytes:
    """Check that a reply is a complete image, and return the bytes to store."""
    _, image = _unwrapped(content)
    if not image.startswith(IMAGE_SIGNATURES):
        raise BadReplyError("the server sent a page that is no image")
    try:
        _read_to_end(image)
    except Image.DecompressionBombError:
        pass  # It is rejected later, for its size.
    except (OSError, SyntaxError, ValueError, LookupError, RuntimeError, struct.error):
        raise BadReplyError(CUT_SHORT) from None
    return image


def _unwrapped(content: bytes) -> tuple[bytes | None, bytes]:
    """Remove every layer of gzip. Return the innermost gzip file (or None), and its content.

    The header Content-Encoding does not tell how many layers there are: one server sets it for a
    .gz file as it is, and the next compresses that file a second time.
    """
    gzipped = None
    while content.startswith(GZIP_SIGNATURE):
        try:
            gzipped, content = content, gzip.decompress(content)
        except (OSError, EOFError, zlib.error):
            raise BadReplyError(CUT_SHORT) from None
    return gzipped, content


def _read_to_end(image: bytes) -> None:
    """Raise an error if the image is cut short, decoding as little of it as possible."""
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


def _connection_failed(error: Exception) -> str:
    return f"the connection failed or timed out ({type(error).__name__})"


def _fetched_before(path_of: dict[str, str]) -> Iterator[str]:
    """Yield addresses of cached images: first this job's own, then those in nearby folders."""
    yield from (address for address, path in path_of.items() if os.path.exists(path))
    address, path = next(iter(path_of.items()))
    for other in Path(path).parent.parent.glob("*/*"):
        if other.suffix == Path(path).suffix:
            yield urljoin(address, f"../{other.parent.name}/{other.name}")


def _reuse(path: str, check: Callable[[bytes], bytes]) -> bool:
    """Tell whether the cache holds the whole file. A needless layer of gzip is removed from it."""
    if not os.path.exists(path):
        return False
    cached = Path(path).read_bytes()
    try:
        content = check(cached)
    except BadReplyError:
        log.warning("%s is damaged, and is fetched again.", path)
        return False
    if content != cached:
        _store(content, path)
    return True


def _record_refusal(reason: str, path: str) -> None:
    _store(f"not downloaded: {reason}".encode(), refusal_path(path))


def _store(content: bytes, path: str | Path) -> None:
    """Write a file so that it appears under its name only once it is complete."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    partial = Path(f"{path}.{os.getpid()}.part")
    partial.write_bytes(content)
    partial.replace(path)


def _receipts(addresses: Sequence[str], paths: Sequence[str]) -> pd.DataFrame:
    """List each file's size and checksum, or the reason why it is missing."""
    rows = []
    for address, path in zip(addresses, paths, strict=True):
        if os.path.exists(path):
            rows.append((address, path, os.path.getsize(path), file_checksum(path), ""))
        else:
            rows.append((address, path, 0, "", recorded_refusal(path)))
    return pd.DataFrame(rows, columns=["address", "path", "bytes", "sha256", "reason"])
