"""What users wait for, besides the reader: the host's work, whole commands, and growth with the input."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import workload
from preparing import resident_megabytes
from timing import Table, fast_type, race, seconds

from r2f_jax import Checker, Document

_EXAMPLES = Path(__file__).parent.parent / "examples"
_TRANSFORMERS_SCRIPT = """
import sys, torch, transformers
folder, dtype, premise, hypothesis = *sys.argv[1:3], *(open(name).read() for name in sys.argv[3:])
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=getattr(torch, dtype))
claims = hypothesis.split(". ")
inputs = tokenizer([premise] * len(claims), claims, padding=True, truncation=True, return_tensors="pt")
with torch.inference_mode():
    print(model(**inputs).logits.softmax(1))
"""


def _python(*arguments: Any) -> float:
    """Runs it, and gives its peak memory in MB. getrusage would count this process's too."""
    peak, command = 0.0, [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return peak


def _median(work: Any, repeats: int) -> float:
    work()
    return median(seconds(work) for _ in range(repeats))


def host(options: workload.Options) -> Table:
    """Splitting, retrieval and tokenising on one thread; and the share of `check_many` that keeps the cores busy."""
    documents, checker = workload.generated(400, seed=1), Checker.load(options.reader("deberta-v3-base"))
    planning = _median(lambda: [checker.planner.plan(each) for each in documents], options.repeats)
    few, dense = documents[:12], Checker.load(options.reader("tiny"), retriever=f"dense:{options.reader('minilm')}")
    checker.check_many(few)
    before, elapsed = time.process_time(), seconds(partial(checker.check_many, few))
    busy = (time.process_time() - before) / elapsed / (os.cpu_count() or 1)

    def with_dense() -> None:
        dense.planner.forget()
        for each in few:
            dense.planner.plan(each)

    def one_by_one() -> None:
        for each in few:
            checker.check(each.passages, each.hypothesis)

    return {
        "planning": {"a second": len(documents) / planning},
        "planning, dense retriever": {"a second": len(few) / _median(with_dense, options.repeats)},
        "check_many": {"a second": len(few) / elapsed, "cores busy": busy},
        "check, in a loop": {"a second": len(few) / _median(one_by_one, options.repeats)},
    }


def start_up(options: workload.Options) -> Table:
    folder, files = options.reader("deberta-v3-base"), (_EXAMPLES / "source.txt", _EXAMPLES / "summary.txt")
    model = [] if options.hub else ["--model", folder]
    contenders = {
        "r2f check": partial(_python, "-m", "r2f_jax", "check", *files, *model),
        "a transformers script": partial(_python, "-c", _TRANSFORMERS_SCRIPT, folder, fast_type(), *files),
        "import r2f_jax": partial(_python, "-c", "import r2f_jax"),
        "import Checker": partial(_python, "-c", "from r2f_jax import Checker"),
    }
    race(contenders, 1, 1)
    return {name: {"seconds": 1 / row["a second"]} for name, row in race(contenders, 1, options.repeats).items()}


def growth(options: workload.Options) -> Table:
    """With a tiny reader, so that any growth on the host shows."""
    checker, table = Checker.load(tiny := options.reader("tiny")), Table()
    documents = workload.generated(500, seed=2)

    def check(premises: int, hypotheses: int) -> None:
        checker.planner.forget()
        premise = " ".join(each.passages[0] for each in documents[:premises])
        checker.check_many([Document.of(premise, " ".join(each.hypothesis for each in documents[:hypotheses]))])

    for name, small, large in ("premise", (50, 2), (500, 2)), ("hypothesis", (20, 20), (20, 200)):
        times = [_median(partial(check, *sizes), options.repeats) for sizes in (small, large)]
        table[f"ten times the {name}"] = {"seconds": times[1], "ratio": times[1] / times[0]}

    files = [options.write_rows(str(count), workload.generated(count, seed=3)) for count in (300, 3000)]
    for command in (["predict", "--output", options.scratch / "results"], ["evaluate"]):
        run, memory = partial(_python, "-m", "r2f_jax", *command, "--model", tiny), list[float]()
        run(files[0])
        times = [seconds(lambda file=file, run=run, memory=memory: memory.append(run(file))) for file in files]
        figures = {"seconds": times[1], "ratio": times[1] / times[0], "MB": memory[1], "MB at a tenth": memory[0]}
        table[f"{command[0]}, ten times the rows"] = figures
    return table


def commands(options: workload.Options) -> Table:
    """Whole processes, on the tiny configs."""
    run, folds = options.scratch / "run", ["--config.folds=2", "--config.train.steps=8", "--config.model.variant=cnet"]
    arguments = {
        "r2f train": ["r2f_jax", "train", "--config=r2f_tiny", "--workdir", run],
        "r2f export": ["r2f_jax", "export", run, "--output", run / "model-folder"],
        "rsln cross-validate": ["rsln_jax", "cross-validate", "--config=rsln_tiny", "--workdir", run / "folds", *folds],
    }
    return {name: {"seconds": seconds(partial(_python, "-m", *own))} for name, own in arguments.items()}
