"""Download a source package from the user's package index, without running any of it.

pip cannot do this, since it runs the package's setup.py to read its metadata. Besides, an
environment made by uv has no pip. unearth can, but it reads the settings of neither tool, so the
index that the user has chosen is looked up here.
"""

import configparser
import os
import re
import sys
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

from unearth import PackageFinder

from embryomap.errors import InputError


def download_source_package(name: str, version: str, sha256: str, folder: Path) -> Path:
    """Return the path of the package's archive, which must have this checksum.

    It is downloaded into `folder`, unless the index is on this machine's disk.
    """
    try:
        finder = _finder(configured_index())
        for package in finder.find_matches(f"{name}=={version}"):
            if not package.link.is_wheel:
                return finder.download(package.link, folder, hashes={"sha256": [sha256]})
    except Exception as error:
        # unearth passes on the errors of its HTTP library. The remedy is the same for all.
        raise InputError(str(error)) from error
    raise InputError("The package index does not list it.")


def configured_index() -> str | None:
    """Return the index that pip or uv uses in place of the public one, or None if there is none.

    As in those tools, environment variables come before config files. Extra indexes are left out,
    since they hold private packages.
    """
    for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        if address := os.environ.get(variable):
            return re.sub(r"^[\w.-]+=", "", address)  # uv allows NAME=ADDRESS.
    user_folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return _index_of_pip(user_folder) or _index_of_uv(user_folder)


def _finder(index: str | None) -> PackageFinder:
    if index is None:
        return PackageFinder()
    # unearth skips an index on plain HTTP unless it is trusted. The checksum guards what it sends.
    address = urlsplit(index)
    trusted = [address.netloc.rpartition("@")[2]] if address.scheme == "http" else []
    return PackageFinder(index_urls=[index], trusted_hosts=trusted)


def _index_of_pip(user_folder: Path) -> str | None:
    """Read pip's config files in pip's order, in which a later one overrides an earlier one."""
    folders = [
        Path("/Library/Application Support/pip"),
        Path("/etc/xdg/pip"),
        Path("/etc"),
        Path.home() / ".pip",
        user_folder / "pip",
        Path.home() / "Library/Application Support/pip",
        Path(sys.prefix),
    ]
    config = configparser.RawConfigParser()
    config.read([folder / "pip.conf" for folder in folders])
    config.read(os.environ.get("PIP_CONFIG_FILE", []))
    for section in ("download", "install", "global"):
        for key in ("index-url", "index_url"):
            if config.has_option(section, key):
                return config.get(section, key)
    return None


def _index_of_uv(user_folder: Path) -> str | None:
    """Read the user's uv.toml and then the system's. Each can name the index in three ways."""
    for path in (user_folder / "uv/uv.toml", Path("/etc/uv/uv.toml")):
        if not path.is_file():
            continue
        config = tomllib.loads(path.read_text())
        addresses = [index["url"] for index in config.get("index", []) if index.get("default")]
        addresses += [config.get("index-url"), config.get("pip", {}).get("index-url")]
        for address in addresses:
            if address:
                return address
    return None
