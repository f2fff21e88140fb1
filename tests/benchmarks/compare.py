"""Times `pitchline inspect` on each scan, and COLMAP's feature matching on the first one's photos, in one run."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pycolmap


def time_inspect(program: Path, scan: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        command = [str(program), "inspect", str(scan), "--out", out]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"pitchline could not inspect {scan}")
    seconds, cpu_seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"pitchline, {scan.name}: {seconds:.1f} s, {cpu_seconds:.1f} CPU-s, {usage.ru_maxrss / 1024:.0f} MB")


def time_colmap(scan: Path) -> None:
    pycolmap.logging.minloglevel = 2
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "features.db"
        started = time.process_time()
        pycolmap.extract_features(database, scan / "images")
        extracted = time.process_time()
        pycolmap.match_exhaustive(database)
        extracting, matching = extracted - started, time.process_time() - extracted
    print(f"COLMAP {pycolmap.__version__}, {scan.name}: {extracting:.0f} CPU-s extracting, {matching:.0f} matching")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="+", type=Path)
    parser.add_argument("--program", type=Path, default=Path("target/release/pitchline"))
    options = parser.parse_args()
    for each in options.scans:
        time_inspect(options.program, each)
    time_colmap(options.scans[0])
