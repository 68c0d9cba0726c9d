"""The paper's RSLN at full size, for Chinese.

rsln train --config=rsln_zh --workdir=runs/zh --config.data.train=train.xml
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config


def get_config() -> ConfigDict:
    return load_config("rsln_en", {"model.name": "google-bert/bert-base-multilingual-cased"})
