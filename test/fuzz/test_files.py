import codecs

import pytest
from samples import BINARY, READERS, write_samples

from veto_common.errors import VetoError


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_samples(folder := tmp_path_factory.mktemp("samples"))
    return folder


@pytest.fixture
def sample(folder, name):
    whole = (folder / name).read_bytes()
    yield folder / name
    (folder / name).write_bytes(whole)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused_in_words(fuzzer, sample, name):
    whole = sample.read_bytes()
    assert READERS[name](sample)

    def attempt():
        sample.write_bytes(fuzzer.mutate(whole))
        READERS[name](sample)

    assert fuzzer.hunt(25, attempt, VetoError) == {}


@pytest.mark.parametrize("name", sorted(READERS.keys() - BINARY))
def test_a_file_reads_the_same_however_it_was_saved(sample, name):
    text, clean = sample.read_text("utf-8-sig"), READERS[name](sample)
    windows = text.replace("\n", "\r\n")
    for saved in (
        codecs.BOM_UTF8 + windows.encode(),
        windows.encode("utf-16"),
        text.replace("\n", "\r").encode(),
        text.rstrip().encode(),
        text.replace("\n", " \n").encode() + b"\n\n",
    ):
        sample.write_bytes(saved)
        assert READERS[name](sample) == clean
