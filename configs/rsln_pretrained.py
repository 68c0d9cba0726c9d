"""The shipped event model: RSLN's hierarchy and policies over a pretrained encoder, with LoRA.

rsln train --config=rsln_pretrained --workdir=runs/events --config.data.train=train.jsonl
For Chinese, add --config.model.name=FacebookAI/xlm-roberta-base --config.generate.worded=0
"""

from ml_collections import ConfigDict

from docjax.encoders.hub import NLI_ENCODER
from docjax.training.configs import default_config
from rsln_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.model.update(variant="pretrained", name=NLI_ENCODER, frozen_layers=6, lora_rank=16, window_tokens=256)
    config.model.update(width=128, heads=2, feed_forward=128, document_layers=1, policy_layers=1)
    config.model.update(lead=1.0, most_kept=0.5)
    config.generate.update(unrelated=0.08, worded=0.6, prefixed=0.25, most_windows=2)
    config.balance = 0.5
    config.train.update(epochs=4, batch_size=16, learning_rate=6e-4, schedule="linear", warmup_steps=10)
    config.train.checkpoint_every = 50
    config.reinforce.update(warm_epochs=1, optimizer="adam", learning_rate=5e-4, guidance=0.3)
    return config
