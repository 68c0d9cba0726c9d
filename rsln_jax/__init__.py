"""RSLN: does a document present an event as fact, as denied, or as possible?"""

from typing import TYPE_CHECKING

from docjax.lazy import lazy_names

if TYPE_CHECKING:
    from docjax.errors import InputError
    from docjax.training.configs import load_config
    from rsln_jax.identifier import Identifier
    from rsln_jax.results import Result
    from rsln_jax.storage import export
    from rsln_jax.training.folds import cross_validate
    from rsln_jax.training.run import train

__all__ = ["Identifier", "InputError", "Result", "cross_validate", "export", "load_config", "train"]
__getattr__ = lazy_names(
    __name__,
    {
        "Identifier": "rsln_jax.identifier",
        "InputError": "docjax.errors",
        "Result": "rsln_jax.results",
        "cross_validate": "rsln_jax.training.folds",
        "export": "rsln_jax.storage",
        "load_config": "docjax.training.configs",
        "train": "rsln_jax.training.run",
    },
)
