"""Writes one tiny model in each stored form, with its answers: python make_released.py version-N

Run it in the release that brings a new format version, and keep the earlier archives as they are.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import r2f_jax
import rsln_jax
from docjax.encoders.blank import SHAPES, write_blank_model

TEXT = "The school closed on Monday. It may open again. Nobody came. Parents said that it had not closed at all."
CLAIM = "The school closed."
_EXACT = {"train.precision": "float32", "train.steps": 2, "train.learning_rate": 0.02}
_LORA = {"model.name": "base", "model.frozen_layers": 1, "model.lora_rank": 2}
_EVENTS = {"model.width": 4, "model.feed_forward": 4, "reinforce.warm_steps": 1, "train.microbatch_tokens": 384}
RUNS = {
    "r2f": (r2f_jax, "r2f_tiny", _EXACT | _LORA),
    "rsln": (rsln_jax, "rsln_tiny", _EXACT | _EVENTS | {"model.variant": "cpnet", "model.sentence_tokens": 64}),
    "pretrained": (rsln_jax, "rsln_tiny", _EXACT | _EVENTS | _LORA | {"model.variant": "pretrained"}),
}


def train(name):
    package, config, overrides = RUNS[name]
    return package.train(package.load_config(config, overrides), f"{name}-run")


def answer(folder):
    if folder.startswith("r2f"):
        return [r2f_jax.Checker.load(folder, precision="float32").check(TEXT, CLAIM).score]
    return list(rsln_jax.Identifier.load(folder).identify(CLAIM, TEXT).probabilities.values())


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    shape = SHAPES["tiny"] | {"hidden_size": 4, "intermediate_size": 8}
    write_blank_model(Path("base"), shape, ("entailment", "neutral", "contradiction"), deviation=0.3)
    for name, (package, _, overrides) in RUNS.items():
        train(name)
        package.export(f"{name}-run", f"{name}-folder")
        if "model.lora_rank" in overrides:
            package.export(f"{name}-run", f"{name}-adapter", adapter="base")
            pin = Path(f"{name}-adapter/adapter.json")
            pin.write_text(json.dumps(json.loads(pin.read_text()) | {"base": "base"}))  # So that the folder can move.
    answers = {folder: answer(folder) for folder in sorted(map(str, Path().iterdir())) if folder != "base"}
    Path("answers.json").write_text(json.dumps(answers, indent=1))
    for marker in Path().rglob("commit_success.txt"):
        marker.write_text("")  # Orbax notes the folder's path in it.
    shutil.make_archive(str(Path.cwd()), "xztar")
