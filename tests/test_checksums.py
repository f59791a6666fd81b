import os

import pytest

from embryomap.checksums import PlannedFiles, file_checksum
from embryomap.errors import InputError


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "a.tif").write_text("planned")
    return path


def test_a_file_that_differs_from_the_plan_is_not_read(file):
    planned = PlannedFiles({str(file): file_checksum(file)})
    with planned.reading():
        assert file.read_text() == "planned"
    for spoil in (lambda: file.write_text("half"), file.unlink):
        spoil()
        with pytest.raises(InputError, match=r"a\.tif: the file has changed"), planned.reading():
            pytest.fail("It was read.")


def test_a_file_that_was_swapped_and_restored_is_noticed(file):
    planned, dates = PlannedFiles({str(file): file_checksum(file)}), file.stat()
    with pytest.raises(InputError, match="has changed"), planned.reading():
        file.with_name("restored").write_text("planned")
        file.with_name("restored").replace(file)
        os.utime(file, ns=(dates.st_atime_ns, dates.st_mtime_ns))
