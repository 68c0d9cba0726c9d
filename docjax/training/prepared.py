"""Examples turned into integers once, on all cores, and then read from a memory-mapped file."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import loky
import numpy as np
from filelock import FileLock

from docjax.errors import InputError
from docjax.files import cache_folder, digest
from docjax.records import Record
from docjax.terminal import progress
from docjax.training.sources import Source

# An example is any number of integer lists, of any lengths.
Encode = Callable[[Record], Sequence[Sequence[int]]]
_RECORDS_A_TASK = 128
_TASKS_WORTH_A_POOL = 4  # Fewer finish before the workers would have started.
_worker_encode: Encode


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ends = np.fromfile(folder / "ends.bin", np.int64)
        self._values = np.memmap(folder / "values.bin", np.int32, "r") if len(self) else np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, index: int) -> list[np.ndarray]:
        values = np.array(self._values[self._ends[index - 1] if index else 0 : self._ends[index]])
        count = values[0]
        return np.split(values[1 + count :], np.cumsum(values[1:count]))


def prepare(
    source: Source, make_encode: Callable[[], Encode], shaping: Sequence[str], cache: str, *, parallel: bool = True
) -> Prepared:
    """`shaping` is all else that the result depends on. Hosts that share `cache` prepare it once between them."""
    root, key = Path(cache).expanduser() if cache else cache_folder("prepared"), digest(source.digest, *shaping)
    folder = root / key
    if not folder.exists():
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{key}.lock"):
            if not folder.exists():
                _write(folder, _encoded(source.records(), make_encode, parallel))
    if not len(prepared := Prepared(folder)):
        raise InputError(f"{source.text}: no rows")
    return prepared


def code_of(*paths: Path) -> str:
    """For `shaping`: a change to the code that prepares data, a task's or this package's, outdates the result."""
    shared = Path(__file__).parent.parent
    paths += (Path(__file__), *(shared / name for name in ("text", "records.py", "tables.py", "encoders/tokenizer.py")))
    files = (file for path in paths for file in (sorted(path.glob("*.py")) if path.is_dir() else [path]))
    return "".join(file.read_text("utf-8") for file in files)


def _write(folder: Path, examples: Iterable[np.ndarray]) -> None:
    partial = folder.with_suffix(".partial")
    partial.mkdir(exist_ok=True)
    try:
        with (partial / "values.bin").open("wb") as values, (partial / "ends.bin").open("wb") as ends:
            end = 0
            for example in progress(examples, "preparing"):
                end += len(example)
                values.write(example.tobytes())
                ends.write(np.int64(end).tobytes())
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _encoded(records: Iterator[Record], make_encode: Callable[[], Encode], parallel: bool) -> Iterator[np.ndarray]:
    tasks = iter(lambda: list(islice(records, _RECORDS_A_TASK)), [])
    first, workers = list(islice(tasks, _TASKS_WORTH_A_POOL)), loky.cpu_count()
    if not parallel or workers == 1 or len(first) < _TASKS_WORTH_A_POOL:
        encode = make_encode()
        yield from (_pack(encode(record)) for task in chain(first, tasks) for record in task)
        return
    # Unlike multiprocessing, loky neither forks JAX's threads nor runs the user's script again.
    single_threaded = {"TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"}
    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(make_encode,), env=single_threaded)
    try:
        running: deque[loky.Future] = deque()
        for task in chain(first, tasks):
            running.append(pool.submit(_work, task))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(make_encode: Callable[[], Encode]) -> None:
    global _worker_encode
    _worker_encode = make_encode()


def _work(records: list[Record]) -> list[np.ndarray]:
    return [_pack(_worker_encode(record)) for record in records]


def _pack(lists: Sequence[Sequence[int]]) -> np.ndarray:
    return np.fromiter(chain([len(lists)], map(len, lists), *lists), np.int32)
