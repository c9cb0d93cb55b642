"""TransferClassifier on Parquet files that no worker has room for: python -m bench.speed.cluster"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from bench.speed.case import resident_bytes
from tcakit import TransferClassifier

CLASSES = np.array(["alder", "beech", "cedar", "fir", "larch", "yew"])
SOURCE_SHARES = [0.3, 0.25, 0.2, 0.15, 0.09, 0.01]
TARGET_SHARES = [0.2, 0.3, 0.15, 0.2, 0.14, 0.01]
BLOBS_PER_CLASS = 3
ROWS_PER_FILE = 125_000


def make_rows(rows: int, features: int, is_target: bool, seed: int) -> pd.DataFrame:
    """Each class is a few Gaussian blobs. Each column of the target has its own gain and offset."""
    world, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres = 4 / np.sqrt(features) * world.normal(size=(len(CLASSES), BLOBS_PER_CLASS, features))
    gains, offsets = np.exp(0.4 * world.normal(size=features)), 1.5 * world.normal(size=features)
    y = rng.choice(len(CLASSES), rows, p=TARGET_SHARES if is_target else SOURCE_SHARES)
    X = centres[y, rng.integers(BLOBS_PER_CLASS, size=rows)] + rng.normal(size=(rows, features))
    table = pd.DataFrame(gains * X + offsets if is_target else X).add_prefix("x")
    table["site"], table["truth"] = "field" if is_target else "lab", CLASSES[y]
    table["label"] = table["truth"].mask(np.full(rows, is_target))
    return table


def write_file(folder: Path, files: int, features: int, number: int) -> None:
    """The first half of the files are the source's."""
    table = make_rows(ROWS_PER_FILE, features, number >= files // 2, number)
    table.to_parquet(folder / f"{number:05}.parquet", index=False)


def columns_of(table: Any) -> Any:
    return table[[name for name in table.columns if name.startswith("x")]]


def fit_on_cluster(client: Client, folder: Path, n_landmarks: int) -> None:
    table = dd.read_parquet(folder)
    source, target = table[table["site"] == "lab"], table[table["site"] == "field"]
    workers = client.run(os.getpid)
    start = time.perf_counter()
    model = TransferClassifier(n_landmarks=n_landmarks)
    model.fit(columns_of(table), table["label"], sample_domain=table["site"])
    print(f"fit: {time.perf_counter() - start:.0f} s, of which the core's phases", end=" ")
    print({phase: round(seconds, 1) for phase, seconds in model.report_.seconds.items()})
    peaks = client.run(resident_bytes, "VmHWM").values()
    print(f"peak memory in MB: workers {[peak // 10**6 for peak in peaks]},", end=" ")
    print(f"client and scheduler {resident_bytes('VmHWM') // 10**6}")
    if client.run(os.getpid) != workers:
        raise RuntimeError("a worker was restarted, so its peak is not known")

    plain = TransferClassifier(n_landmarks=n_landmarks).fit(columns_of(source), source["label"])
    truth = target["truth"].compute().to_numpy()
    for name, fitted in (("adapted", model), ("no adaptation", plain)):
        start = time.perf_counter()
        accuracy = np.mean(fitted.predict(columns_of(target)).compute() == truth)
        print(
            f"{name}: {100 * accuracy:.1f}% of the target, in {time.perf_counter() - start:.0f} s"
        )


def write_files(folder: Path, options: argparse.Namespace) -> None:
    """Other processes write them, so that no peak of memory below is theirs."""
    files = options.rows // ROWS_PER_FILE
    write = partial(write_file, folder, files, options.features)
    with ProcessPoolExecutor(options.workers) as pool:
        list(pool.map(write, range(files)))
    rows, on_disk = files * ROWS_PER_FILE, sum(file.stat().st_size for file in folder.iterdir())
    print(f"{rows} rows in {files} files of {on_disk / 1e9:.2f} GB;", end=" ")
    print(f"X is {8 * rows * options.features / 1e9:.2f} GB, and a worker has {options.memory}")


def run_cluster(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), options)
        with (
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                memory_limit=options.memory,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                worker_dashboard_address="127.0.0.1:0",
            ) as cluster,
            Client(cluster) as client,
        ):
            fit_on_cluster(client, Path(folder), options.landmarks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--features", type=int, default=32)
    parser.add_argument("--landmarks", type=int, default=256)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", default="1GB", help="each worker's limit")
    run_cluster(parser.parse_args())


if __name__ == "__main__":
    main()
