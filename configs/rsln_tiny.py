"""A short run that needs no network, in English or Chinese: it learns its own word vectors.

rsln train --config=rsln_tiny --workdir=runs/tiny
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config, shipped_folder


def get_config() -> ConfigDict:
    config = load_config("rsln_small")
    config.data.train = str(shipped_folder() / "rsln_tiny.jsonl")
    config.model.update(name="learned", joined_tokens=64, lead=0.0)
    config.swap_rare = config.generate.worded = 0.0
    config.train.update(epochs=10, batch_size=16, schedule="constant", microbatch_tokens=2048)
    config.train.update(log_every=1, checkpoint_every=10)
    config.reinforce.update(learning_rate=1e-3, token_penalty=0.03)
    return config
