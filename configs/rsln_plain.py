"""What rsln_pretrained is measured against: its encoder, fine-tuned on the event and the first 170 words or so.

rsln train --config=rsln_plain --workdir=runs/plain --config.data.train=train.jsonl
"""

from ml_collections import ConfigDict

from docjax.encoders.hub import NLI_ENCODER
from docjax.training.configs import default_config
from rsln_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.model.update(variant="bert", name=NLI_ENCODER, frozen_layers=6, window_tokens=256)
    config.train.update(epochs=2, batch_size=16, learning_rate=5e-5, schedule="linear", warmup_steps=10)
    return config
