"""Runs a piece of a test in a process of its own."""

import subprocess
import sys
import textwrap

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")

# On Windows a child gets a console of its own, so that its Ctrl-C reaches no other process.
OWN_CONSOLE = subprocess.CREATE_NO_WINDOW if sys.platform == "win32" else 0

PRELUDE = """
import os, signal, sys, threading, time, warnings
import numpy as np
from tcakit import *
warnings.simplefilter("ignore")
def data(rows, features=16):
    X = np.random.default_rng(0).normal(size=(rows, features))
    return X, X[:, 0] > 0, np.where(np.arange(rows) % 2, 1, -1).astype(np.int32)
def status(key):
    return 1024 * int(next(x for x in open("/proc/self/status") if x.startswith(key)).split()[1])
def press_ctrl_c():
    if sys.platform != "win32":
        return os.kill(os.getpid(), signal.SIGINT)
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # A parent may have muted it.
    os.kill(0, signal.CTRL_C_EVENT)
def limit_address_space(room):
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + room, -1))
def sampled_peak_of(work):
    import psutil
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]
    def watch():
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)
    threading.Thread(target=watch, daemon=True).start()
    work()
    done.set()
    assert len(sizes) > 1
    return max(sizes) - sizes[0]
def peak_of(work):
    if sys.platform != "linux":  # Only Linux can reset its record of the peak.
        return sampled_peak_of(work)
    before = status("RssAnon")
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    work()
    return status("VmHWM") - status("RssFile") - before
"""


def run(script, prelude=PRELUDE):
    command = [sys.executable, "-c", prelude + textwrap.dedent(script)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, creationflags=OWN_CONSOLE
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()
