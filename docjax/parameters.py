"""A network's parameters as one flat dictionary, which is what compiled functions and files hold."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from flax import nnx

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Skeleton:
    """A network without its values. Equal skeletons share one compiled program."""

    graph: Any
    tree: Any
    names: tuple[str, ...]

    def bind(self, parameters: Parameters) -> Any:
        return nnx.merge(self.graph, self.tree.unflatten(parameters[name] for name in self.names))


def split(network: nnx.Module) -> tuple[Skeleton, Parameters]:
    """Names are paths, such as `encoder/layers/0/attention/query/kernel`."""
    graph, state = nnx.split(network)
    leaves, tree = jax.tree.flatten_with_path(state)
    # The last step of each path only enters the nnx.Variable.
    parameters = {jax.tree_util.keystr(path[:-1], simple=True, separator="/"): leaf for path, leaf in leaves}
    return Skeleton(graph, tree, tuple(parameters)), parameters


def placeholder(*shape: int) -> nnx.Param:
    """A parameter with a shape and no values, so that building a network costs nothing."""
    return nnx.Param(jax.ShapeDtypeStruct(shape, np.float32))


def initialise(placeholders: Parameters, seed: int, deviation: float = 0.02) -> Parameters:
    """BERT's initial values: zero biases, unit scales, and normal noise elsewhere."""
    generator = np.random.default_rng(seed)

    def values(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if name.endswith(("bias", "scale")):
            return np.full(shape, name.endswith("scale"), np.float32)
        return deviation * generator.standard_normal(shape, np.float32)

    return {name: values(name, array.shape) for name, array in placeholders.items()}
