"""Signals, forks, threads and memory limits, most of them in a process of their own."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference import shifted_clusters, signed_error
from threadpoolctl import threadpool_limits

from tcakit import SSTCA, TCA, _core

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, resource, signal, sys, time, warnings
import numpy as np
from tcakit import *
warnings.simplefilter("ignore")
def data(rows, features=16):
    X = np.random.default_rng(0).normal(size=(rows, features))
    return X, X[:, 0] > 0, np.where(np.arange(rows) % 2, 1, -1).astype(np.int32)
def status(key):
    return 1024 * int(next(x for x in open("/proc/self/status") if x.startswith(key)).split()[1])
def peak_of(work):
    before = status("RssAnon")
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    work()
    return status("VmHWM") - status("RssFile") - before
"""


def run(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_ctrl_c_stops_each_kind_of_work_and_the_next_fit_runs():
    """Left alone, the calls would run for minutes each. bench.speed times the stops."""
    stopped = run("""
        X, y, domains = data(300_000)
        calls = [
            lambda: TCA(max_memory=2e9).fit(X, y, domains),
            lambda: SSTCA(n_landmarks=99).fit(X, y, domains),
            lambda: TCA(n_landmarks=5000).fit(X, y, domains),
            lambda: mmd_test(X, X + 1),
            lambda: hsic(X, X),
        ]
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for call in calls:
            signal.setitimer(signal.ITIMER_REAL, 0.4)
            try:
                call()
            except KeyboardInterrupt:
                print(TCA().fit(*data(600)).report_.converged)
    """)
    assert stopped == ["True"] * 5


def test_a_forked_child_can_fit():
    assert run("""
        parent = TCA(5, n_jobs=2).fit_transform(*data(900))
        if (child := os.fork()) == 0:
            signal.alarm(60)
            again = TCA(5, n_jobs=2).fit_transform(*data(900))
            os._exit(int(not np.allclose(again, parent, atol=1e-4)))
        print(os.waitpid(child, 0)[1])
    """) == ["0"]


@linux_only
def test_a_failed_allocation_is_a_memory_error():
    assert (
        run("""
        X, y, domains = data(20_000)
        TCA().fit(*data(900))
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 300_000_000, -1))
        for call in (TCA(max_memory=1e10).fit, TCA(n_landmarks=9000, max_memory=1e11).fit):
            try:
                call(X, y, domains)
            except MemoryError:
                print(TCA().fit(*data(900)).report_.converged)
    """)
        == ["True"] * 2
    )


@linux_only
@pytest.mark.parametrize(
    ("model", "shape", "budget"),
    [
        ("TCA(10", "6000", 40e6),
        ("TCA(30", "6000", 43e6),
        ("SSTCA(10", "5000", 42e6),
        ("JDA(10, max_iter=3", "5000", 40e6),
        ("TCA(kernel='linear'", "50_000, 3", 20e6),
        ("TCA(n_landmarks=500", "200_000", 40e6),
    ],
)
def test_a_fit_stays_within_max_memory(model, shape, budget):
    (peak,) = run(f"""
        inputs = data({shape})
        TCA().fit(*data(400))
        print(peak_of(lambda: {model}, max_memory={budget}).fit(*inputs)))
    """)
    assert int(peak) <= budget


@linux_only
def test_a_memory_map_and_a_sparse_matrix_are_never_made_whole(tmp_path):
    peaks = run(f"""
        from scipy import sparse
        X, y, domains = data(200_000, 64)
        np.save(r"{tmp_path}/X.npy", X)
        X = np.load(r"{tmp_path}/X.npy", mmap_mode="r")
        print(peak_of(lambda: TCA(n_landmarks=128, max_memory=2e7).fit(X, y, domains)))
        S = sparse.random(3000, 50_000, 1e-3, "csr", random_state=np.random.default_rng(0))
        for kernel in ("rbf", "linear"):
            model = TCA(3, kernel=kernel, tol=0.01)
            print(peak_of(lambda: model.fit(S, None, domains[:3000]).transform(S)))
    """)
    assert int(peaks[0]) < 2e7  # the array has 100 MB
    assert max(map(int, peaks[1:])) < 1.5e8  # dense, it would have 1200 MB


@linux_only
def test_one_row_starts_no_thread(tmp_path):
    X, _, domains = shifted_clusters([900, 900], features=16)
    TCA().fit(X, sample_domain=domains).save(tmp_path / "model.tcakit")
    assert run(f"""
        threads = len(os.listdir("/proc/self/task"))
        load(r"{tmp_path}/model.tcakit").transform(data(1)[0])
        print(len(os.listdir("/proc/self/task")) - threads)
    """) == ["0"]


def test_concurrent_fits_and_a_shared_model():
    problems = [shifted_clusters([300, 300], seed=seed) for seed in range(8)]
    expected = [SSTCA(5).fit_transform(*problem) for problem in problems]
    shared = SSTCA(5).fit(*problems[0])
    with ThreadPoolExecutor(4) as pool:
        fits = pool.map(lambda problem: SSTCA(5).fit_transform(*problem), problems)
        for Z in pool.map(shared.transform, [problems[0][0]] * 8):
            assert signed_error(Z, expected[0]) < 1e-9
        np.testing.assert_array_equal(list(fits), expected)


@pytest.mark.skipif(not _core.config()["openmp"], reason="built without OpenMP")
def test_threads_follow_threadpoolctl_and_n_jobs(pair):
    def threads(**params):
        model = TCA(**params)
        model.adapt(*pair[:2])
        return model.report_.threads

    with threadpool_limits(1, "openmp"):
        assert (threads(), threads(n_jobs=3)) == (1, 3)
        assert threads() == 1
    assert threads() == _core.config()["threads"]
