"""R2F: is each sentence of a text entailed by its source, and on what evidence?"""

from typing import TYPE_CHECKING

from docjax.lazy import lazy_names

if TYPE_CHECKING:
    from docjax.errors import InputError
    from docjax.training.configs import load_config
    from r2f_jax.calibration import calibrate
    from r2f_jax.checker import Checker
    from r2f_jax.corruption.mixture import corrupt
    from r2f_jax.documents import Document
    from r2f_jax.results import Evidence, Result, Sentence
    from r2f_jax.storage import export
    from r2f_jax.training.run import prepare, train

__all__ = [
    "Checker",
    "Document",
    "Evidence",
    "InputError",
    "Result",
    "Sentence",
    "calibrate",
    "corrupt",
    "export",
    "load_config",
    "prepare",
    "train",
]

__getattr__ = lazy_names(
    __name__,
    {
        "Checker": "r2f_jax.checker",
        "Document": "r2f_jax.documents",
        "Evidence": "r2f_jax.results",
        "InputError": "docjax.errors",
        "Result": "r2f_jax.results",
        "Sentence": "r2f_jax.results",
        "calibrate": "r2f_jax.calibration",
        "corrupt": "r2f_jax.corruption.mixture",
        "export": "r2f_jax.storage",
        "load_config": "docjax.training.configs",
        "prepare": "r2f_jax.training.run",
        "train": "r2f_jax.training.run",
    },
)
