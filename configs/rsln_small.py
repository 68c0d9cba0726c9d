"""RSLN at a width that two CPU cores train in minutes.

rsln train --config=rsln_small --workdir=runs/small --config.data.train=train.jsonl
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config


def get_config() -> ConfigDict:
    config = load_config("rsln_en")
    config.model.update(width=32, heads=1, feed_forward=32, document_layers=1, sentence_tokens=32, lead=0.7)
    config.model.train_embeddings = True
    config.swap_rare = 0.12
    config.generate.worded = 0.7
    config.train.update(epochs=6, batch_size=24, learning_rate=1e-3, schedule="linear", precision="float32")
    config.reinforce.update(warm_epochs=5, optimizer="adam", learning_rate=3e-4, token_penalty=0.0)
    return config
