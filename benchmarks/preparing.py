"""Measures the time and peak memory of `r2f prepare` on generated files in DocNLI's format. Linux only.

python benchmarks/preparing.py [--rows 9000 90000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import workload

_ROWS_A_PREMISE = 8


def write_rows(file: Path, count: int) -> None:
    """About 2 kB a row, as in DocNLI, which also repeats each premise. No two premises or hypotheses are equal."""
    documents = workload.generated(500)
    with file.open("w") as stream:
        for row in range(count):
            document = documents[row // _ROWS_A_PREMISE % len(documents)]
            premise = f"Report {row // _ROWS_A_PREMISE}. {document.passages[0][:1700]}"
            hypothesis = f"In {row}, {document.hypothesis[:350]}"
            fields = {"premise": premise, "hypothesis": hypothesis, "label": "entailment"}
            stream.write(("," if row else "[") + json.dumps(fields))
        stream.write("]")


def resident_megabytes(process: int) -> float:
    """Of a process and all its descendants."""
    total = 0.0
    with suppress(OSError):
        total += int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(resident_megabytes(int(child)) for child in children.read_text().split())
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[9000, 90000])
    for count in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as scratch:
            write_rows(file := Path(scratch) / "train.json", count)
            fields = [f"--config.data.train={file}", "--config.data.dev=", f"--config.data.cache={scratch}"]
            start, peak = time.perf_counter(), 0.0
            command = [sys.executable, "-m", "r2f_jax", "prepare", "--config=r2f_base", *fields]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    peak = max(peak, resident_megabytes(process.pid))
                    time.sleep(0.1)
            if process.returncode:
                sys.exit(process.returncode)
            size, seconds = file.stat().st_size / 1e6, time.perf_counter() - start
            print(f"{count:,} rows, {size:.0f} MB: {seconds:.0f} s, peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
