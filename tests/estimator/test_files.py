"""Saving and loading as the operating system sees them: paths, links, owners and failures."""

import errno
import os
import signal
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from reference import shifted_clusters
from sklearn.exceptions import NotFittedError

import tcakit
from tcakit import TCA

X, Y, DOMAINS = shifted_clusters([90, 70], features=3)
WINDOWS = sys.platform == "win32"
needs_links = pytest.mark.skipif(WINDOWS, reason="making a link takes a privilege on Windows")
windows_only = pytest.mark.skipif(not WINDOWS, reason="tests a rule of Windows' file systems")


@pytest.fixture
def path(tmp_path):
    TCA(2).fit(X, Y, DOMAINS).save(tmp_path / "größe 1.tcakit")
    return tmp_path / "größe 1.tcakit"


@pytest.mark.parametrize("name", ["温度", "модель ñ", "🧪", "a b.c %s #&;'[]~", ".hidden"])
def test_a_path_may_hold_any_characters(name, tmp_path, monkeypatch):
    folder = tmp_path / name
    folder.mkdir()
    monkeypatch.chdir(folder)
    for components, path in enumerate([folder / name, name, f"../{name}/./{name}"], 1):
        TCA(components).fit(X, Y, DOMAINS).save(path)
        assert os.listdir() == [name]
        assert tcakit.load(path).n_components_ == components


def test_a_path_may_be_longer_than_260_characters(tmp_path):
    tail = os.sep.join(["folder" * 15] * 4)
    # Python itself needs this prefix to make such a folder on Windows.
    os.makedirs(("\\\\?\\" if WINDOWS else "") + str(tmp_path / tail))
    TCA(2).fit(X, Y, DOMAINS).save(tmp_path / tail / "model")
    assert tcakit.load(tmp_path / tail / "model").n_components_ == 2


def test_a_missing_name_that_is_not_unicode_is_named(path):
    with pytest.raises(OSError, match="missing\udcff") as failure:
        tcakit.load(path.with_name("missing\udcff"))
    assert failure.value.errno == (errno.EILSEQ if WINDOWS else errno.ENOENT)


def test_a_reader_sees_the_old_file_or_the_new(path):
    models = [TCA(components).fit(X, Y, DOMAINS) for components in (2, 3)]
    with ThreadPoolExecutor(1) as pool:
        saves = [pool.submit(model.save, path) for model in models * 10]
        while not wait(saves, timeout=0.002).done.issuperset(saves):
            assert tcakit.load(path).n_components_ in (2, 3)
    assert [save.exception() for save in saves] == [None] * 20
    assert list(path.parent.iterdir()) == [path]


@windows_only
def test_a_save_waits_a_while_for_an_open_file_and_else_leaves_it(path):
    before, model = path.read_bytes(), TCA(3).fit(X, Y, DOMAINS)
    with path.open("rb") as held:
        with pytest.raises(PermissionError, match="cannot save"):
            model.save(path)
        assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
        threading.Timer(0.2, held.close).start()
        model.save(path)
    assert tcakit.load(path).n_components_ == 3


@windows_only
@pytest.mark.parametrize("name", ["what?", "a|b", "NUL"])
def test_a_name_that_windows_forbids_is_refused(name, path):
    with pytest.raises(OSError, match="cannot save"):
        tcakit.load(path).save(path.with_name(name))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(WINDOWS, reason="Windows has no limit on a file's size to make a write fail")
def test_a_failed_save_leaves_the_old_file(path):
    import resource

    before, larger = path.read_bytes(), TCA().fit(X, Y, DOMAINS)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="cannot save"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    with pytest.raises(NotFittedError):
        TCA().save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@needs_links
def test_saving_keeps_a_link_and_the_permissions(path):
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    TCA(3).fit(X, Y, DOMAINS).save(link)
    assert link.is_symlink()
    assert (tcakit.load(path).n_components_, path.stat().st_mode & 0o777) == (3, 0o600)


def test_paths_that_cannot_work(path):
    with pytest.raises(FileNotFoundError, match="größe 2"):
        tcakit.load(path.with_name("größe 2"))
    with pytest.raises(FileNotFoundError):
        tcakit.load("")
    with pytest.raises(FileNotFoundError):
        tcakit.load(path).save(path.parent / "missing" / "model")
    with pytest.raises(IsADirectoryError):
        tcakit.load(path).save(path.parent)
    with pytest.raises(IsADirectoryError):
        tcakit.load(path.parent)


@needs_links
def test_saving_keeps_a_dangling_link(pair, tmp_path, monkeypatch):
    model = TCA(2)
    model.adapt(*pair[:2])
    monkeypatch.chdir(tmp_path)
    os.mkdir("models")
    os.symlink("models/latest", "current")
    os.symlink("first.tcakit", "models/latest")
    os.symlink("loop", "loop")
    model.save("current")
    assert os.readlink("current") == "models/latest"
    assert os.readlink("models/latest") == "first.tcakit"
    np.testing.assert_array_equal(
        tcakit.load("models/first.tcakit").eigenvalues_, model.eigenvalues_
    )
    with pytest.raises(OSError, match="symbolic links"):
        model.save("loop")


@pytest.mark.skipif(WINDOWS or os.geteuid() != 0, reason="only POSIX's root can give a file away")
def test_saving_keeps_the_owner_group_and_mode(pair, tmp_path):
    model, path = TCA(2), tmp_path / "model.tcakit"
    model.adapt(*pair[:2])
    path.touch(0o640)
    os.chown(path, 1234, 5678)
    model.save(path)
    saved = path.stat()
    assert (saved.st_uid, saved.st_gid, stat.S_IMODE(saved.st_mode)) == (1234, 5678, 0o640)
    assert tcakit.load(path).n_components_ == 2
