"""Signals, forks, threads and memory limits, most of them in a process of their own."""

import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from processes import linux_only, run
from reference import shifted_clusters, signed_error
from threadpoolctl import threadpool_limits

from tcakit import SSTCA, TCA, LongFitWarning, _core

needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
needs_openmp = pytest.mark.skipif(not _core.config()["openmp"], reason="built without OpenMP")


@pytest.mark.slow
def test_ctrl_c_stops_each_kind_of_work_and_the_next_fit_runs():
    """Signals keep coming, and the handler raises only once it has run 15 times in one call.

    A call that ignores signals lets it run once, on returning, and so finishes. The last call,
    NumPy's, shows that. bench.speed times the stops.
    """
    outcomes = run("""
        from collections import Counter
        X, y, domains = data(300_000)
        calls = [
            lambda: TCA(max_memory=2e9).fit(X, y, domains),
            lambda: TCA().fit(X[:, :5], y, domains),
            lambda: SSTCA(n_landmarks=99).fit(X, y, domains),
            lambda: TCA(n_landmarks=5000).fit(X, y, domains),
            lambda: mmd_test(X, X + 1),
            lambda: hsic(X, X),
            lambda: np.broadcast_to(1.0, (2**31,)).sum(),
        ]
        def interrupt_at_last(number, frame):
            runs[frame.f_code, frame.f_lasti] += 1
            if runs[frame.f_code, frame.f_lasti] == 15 and not done.is_set():
                done.set()
                raise KeyboardInterrupt
        def keep_pressing(done):
            while not done.wait(0.02):
                signal.raise_signal(signal.SIGINT)
        signal.signal(signal.SIGINT, interrupt_at_last)
        for call in calls:
            runs, done = Counter(), threading.Event()
            threading.Thread(target=keep_pressing, args=[done], daemon=True).start()
            try:
                call()
                done.set()
                print("finished")
            except KeyboardInterrupt:
                print(TCA().fit(*data(600)).report_.converged)
    """)
    assert outcomes == ["True"] * 6 + ["finished"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has console events")
def test_ctrl_c_from_a_windows_console_stops_a_fit():
    script = """
        inputs, model = data(300_000), TCA(max_memory=2e9)
        threading.Timer(2, press_ctrl_c).start()
        try:
            model.fit(*inputs)
        except KeyboardInterrupt:
            print(hasattr(model, "report_"), TCA().fit(*data(600)).report_.converged)
    """
    assert run(script) == ["False", "True"]


def test_ctrl_c_in_mmde_is_a_keyboard_interrupt():
    assert "interrupted=True" in run("""
        import scs
        solve = scs.SCS.solve
        def solve_and_press(*args, **kwargs):
            threading.Timer(0.5, press_ctrl_c).start()
            return solve(*args, **kwargs)
        scs.SCS.solve = solve_and_press
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = MMDE(tol=1e-300, max_iter=10**9)
        try:
            model.fit(*data(60))
        except KeyboardInterrupt:
            print(f" interrupted={not hasattr(model, 'kernel_')}")
    """)


def test_python_exits_while_daemon_threads_are_in_tcakit():
    assert run("""
        from sklearn.naive_bayes import GaussianNB
        X, y, domains = data(30_000)
        model = TCA(3).fit(*data(300))
        calls = [
            lambda: TCA(n_jobs=2, max_memory=1e8).fit(X, y, domains),
            lambda: JDA(3, estimator=GaussianNB()).fit(*data(200)),
            lambda: TCA(3, kernel=lambda A, B: A @ B.T).fit(*data(200)),
            lambda: model.transform(X[:500]),
            lambda: mmd(X[:900], X[:900]),
        ]
        def repeat(call):
            while True:
                call()
        for call in calls:
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)  # Each thread now asks for the GIL while Python is shutting down.
        sys.modules["slow_exit"] = SlowExit()
        time.sleep(0.5)
        print("leaving")
    """) == ["leaving"]


@linux_only
@needs_openmp
def test_a_child_can_import_and_fit_after_its_parent_used_openmp():
    assert run(
        """
        import ctypes, os, signal
        region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
        if (child := os.fork()) == 0:
            signal.alarm(120)
            import numpy as np
            from tcakit import TCA
            X = np.random.default_rng(0).normal(size=(900, 16))
            one, two = (np.vstack(TCA(5, n_jobs=n).adapt(X[:400], X[400:])) for n in (1, 2))
            os._exit(int(not np.allclose(one, two, atol=1e-4)))
        print(os.waitpid(child, 0)[1])
        """,
        prelude="",
    ) == ["0"]


@linux_only
def test_a_fit_goes_on_with_the_threads_that_have_room():
    """The 15 further stacks would take 120 MB."""
    assert run("""
        inputs = data(900)
        expected = TCA(5, n_jobs=1).fit_transform(*inputs)
        limit_address_space(100_000_000)
        print(np.allclose(TCA(5, n_jobs=16).fit_transform(*inputs), expected, atol=1e-4))
    """) == ["True"]


def test_a_huge_n_jobs_is_bounded():
    threads, converged = run("""
        report = TCA(5, n_jobs=10**6).fit(*data(900)).report_
        print(report.threads, report.converged)
    """)
    assert int(threads) <= max(16, 4 * os.cpu_count())
    assert converged == "True"


def test_verbose_with_the_bar_switched_off(monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    assert run("print(TCA(verbose=True).fit(*data(900)).report_.converged)") == ["True"]


def test_the_long_fit_warning_can_stop_a_fit():
    X = np.random.default_rng(0).normal(size=(400_000, 16))
    assert issubclass(LongFitWarning, UserWarning)
    with warnings.catch_warnings():
        warnings.simplefilter("error", LongFitWarning)
        with pytest.raises(LongFitWarning, match="n_landmarks"):
            TCA(1, kernel="laplacian", n_jobs=1, max_memory=2e9).adapt(X[::2], X[1::2])


@linux_only
@pytest.mark.slow
def test_inspecting_wide_sparse_rows_takes_memory_for_their_values():
    peaks = run("""
        from scipy import sparse
        import matplotlib
        matplotlib.use("Agg")
        from tcakit import plot
        rng = np.random.default_rng(0)
        cells = np.arange(50_000) // 50, rng.integers(10**7, size=50_000)
        S = sparse.csr_array((rng.random(50_000), cells), shape=(1000, 10**7))
        for inspect in (diagnose, plot.before_after):
            print(peak_of(lambda: inspect(TCA(5), S[:500], S[500:], np.arange(500) % 2)))
    """)
    assert max(map(int, peaks)) < 8e7  # One dense row would take that much.


@needs_fork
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
        limit_address_space(300_000_000)
        for call in (TCA(max_memory=1e10).fit, TCA(n_landmarks=9000, max_memory=1e11).fit):
            try:
                call(X, y, domains)
            except MemoryError:
                print(TCA().fit(*data(900)).report_.converged)
    """)
        == ["True"] * 2
    )


def test_the_default_budget_is_half_of_what_is_free():
    """A container's limit can only lower it, and containers are tested in C++."""
    share = _core.config()["max_memory"] / psutil.virtual_memory().available
    assert (0 if sys.platform == "linux" else 0.2) < share < 0.8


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
@pytest.mark.slow
def test_a_fit_stays_within_max_memory(model, shape, budget):
    (peak,) = run(f"""
        inputs = data({shape})
        TCA().fit(*data(400))
        print(peak_of(lambda: {model}, max_memory={budget}).fit(*inputs)))
    """)
    assert int(peak) <= budget


@linux_only
@pytest.mark.slow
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


def test_one_row_starts_no_thread(tmp_path):
    X, _, domains = shifted_clusters([900, 900], features=16)
    TCA().fit(X, sample_domain=domains).save(tmp_path / "model.tcakit")
    assert run(f"""
        import psutil
        threads = psutil.Process().num_threads()
        load(r"{tmp_path}/model.tcakit").transform(data(1)[0])
        print(psutil.Process().num_threads() - threads)
    """) == ["0"]


def test_a_thread_that_fits_and_ends_leaves_no_helper_behind():
    (left,) = run("""
        import psutil
        inputs = data(900)
        TCA(3, n_jobs=3).fit(*inputs)
        threads = psutil.Process().num_threads()
        for _ in range(8):
            thread = threading.Thread(target=TCA(3, n_jobs=3).fit, args=inputs)
            thread.start()
            thread.join()
        deadline = time.monotonic() + 20
        while psutil.Process().num_threads() > threads and time.monotonic() < deadline:
            time.sleep(0.05)
        print(psutil.Process().num_threads() - threads)
    """)
    assert int(left) <= 0


def test_concurrent_fits_and_a_shared_model():
    problems = [shifted_clusters([300, 300], seed=seed) for seed in range(8)]
    expected = [SSTCA(5).fit_transform(*problem) for problem in problems]
    shared = SSTCA(5).fit(*problems[0])
    with ThreadPoolExecutor(4) as pool:
        fits = pool.map(lambda problem: SSTCA(5).fit_transform(*problem), problems)
        for Z in pool.map(shared.transform, [problems[0][0]] * 8):
            assert signed_error(Z, expected[0]) < 1e-9
        np.testing.assert_array_equal(list(fits), expected)


@needs_openmp
def test_threads_follow_threadpoolctl_and_n_jobs(pair):
    def threads(**params):
        model = TCA(**params)
        model.adapt(*pair[:2])
        return model.report_.threads

    with threadpool_limits(1, "openmp"):
        assert (threads(), threads(n_jobs=3)) == (1, 3)
        assert threads() == 1
    assert threads() == _core.config()["threads"]
