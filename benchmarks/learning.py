"""Documents a second in full fine-tuning with the paper's recipe: our trainer's step beside PyTorch's plain one."""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import peers
import torch
import workload
from timing import Table, best_size, fast_type, on_cpu, race, seconds

from docjax.encoders.batching import TokenSequence
from docjax.training.commands import keep_freed_memory
from docjax.training.configs import from_config, load_config
from docjax.training.step import Stepper, initial_state
from r2f_jax.training.examples import decode
from r2f_jax.training.run import R2FTask
from r2f_jax.training.settings import Settings


def documents(shape: str, options: workload.Options) -> Table:
    keep_freed_memory()  # As `r2f train` does. It helps PyTorch too.
    count, folder = options.documents or (8 if on_cpu() else 64), options.reader(shape)
    rows = options.write_rows("training", workload.generated(count, claims=5))
    overrides = {"model.name": folder, "data.train": rows, "data.dev": "", "data.cache": options.scratch}
    task = R2FTask(from_config(Settings, load_config("r2f_base", overrides)))
    optimizer = task.optimizer(1000)
    ours = partial(Stepper(task, optimizer, initial_state(task, optimizer), 0), 1, np.arange(count))
    readings = [list(decode(task.splits["train"][number]).reading.sequences) for number in range(count)]

    model = peers.load(folder).train()
    adam = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

    def plain_step(forward: Any, batch: list[list[TokenSequence]], mixed: bool, least: int, at_once: int) -> None:
        for start in range(0, len(batch), at_once):
            chosen = batch[start : start + at_once]
            inputs = peers.padded([each for own in chosen for each in own], model.config.pad_token_id, least)
            with torch.autocast(peers.DEVICE, torch.bfloat16, enabled=mixed):
                logits = forward(**peers.tensors(inputs)).logits[:, 0].float()
            bounds = pairwise(accumulate(map(len, chosen), initial=0))
            torch.nn.functional.softplus(
                -torch.stack([logits[low:high].min() for low, high in bounds])
            ).sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).item()
        adam.step()
        adam.zero_grad()

    readings.sort(key=lambda own: max(len(each.ids) for each in own))
    sizes, dtype = (1, 2) if on_cpu() else (8, 16, 32), fast_type()
    mixed = dtype == "bfloat16"
    size = best_size(partial(plain_step, model, readings[: sizes[-1]], mixed, 0), sizes)
    compiling = max(seconds(ours) for _ in range(2))
    compiled = partial(plain_step, torch.compile(model, dynamic=True), readings, mixed, 0, size)
    compiled()
    contenders = {
        "r2f train": ours,
        f"PyTorch {dtype}, sorted": partial(plain_step, model, readings, mixed, 0, size),
        f"PyTorch {dtype}, sorted, compiled": compiled,
        "PyTorch float32, padded to 256": partial(plain_step, model, readings, False, 256, size),
    }
    table = race(contenders, count, options.repeats)
    table["r2f train"]["first call, s"] = compiling
    return table
