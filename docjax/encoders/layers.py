"""Projections, normalisation and activations. Values between them are float32."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from docjax.errors import InputError
from docjax.parameters import placeholder


@partial(jax.custom_vjp, nondiff_argnums=(0, 3))
def product(axes: str, left: Array, right: Array, dtype: str) -> Array:
    """An einsum that reads `dtype` and gives float32, forwards and backwards."""
    precision = jax.lax.Precision.HIGHEST if dtype == "float32" else None
    operands = left.astype(dtype), right.astype(dtype)
    return jnp.einsum(axes, *operands, precision=precision, preferred_element_type=jnp.float32)


def _product_forward(axes: str, left: Array, right: Array, dtype: str) -> Any:
    return product(axes, left, right, dtype), (left, right)


def _product_backward(axes: str, dtype: str, operands: Any, cotangent: Array) -> Any:
    # JAX's own rule would multiply a float32 cotangent, at float32's speed.
    left, right = operands
    first, second, result = axes.replace("->", ",").split(",")
    if cotangent.size > left.size:  # A CPU transposes the first operand, which had better be the smaller.
        of_right = product(f"{first},{result}->{second}", left, cotangent, dtype)
    else:
        of_right = product(f"{result},{first}->{second}", cotangent, left, dtype)
    return product(f"{result},{second}->{first}", cotangent, right, dtype).astype(left.dtype), of_right.astype(
        right.dtype
    )


product.defvjp(_product_forward, _product_backward)


def _exact_gelu(values: Array) -> Array:
    # jax.nn.gelu goes through erfc, which takes twice as long on a CPU.
    return 0.5 * values * (1 + jax.lax.erf(values * 0.5**0.5))


_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": _exact_gelu,
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
}


def activation(name: str) -> Callable[[Array], Array]:
    if name not in _ACTIVATIONS:
        raise InputError(f"its activation is {name!r}; supported are {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


class LowRank(NamedTuple):
    """The kernel `frozen + up @ down`. Kept apart, it spares training the gradient of a whole kernel."""

    frozen: Any
    down: Any
    up: Any


class Dense(nnx.Module):
    """The kernel keeps PyTorch's layout: it multiplies as fast, and loads without a transpose."""

    def __init__(self, inputs: int, outputs: int, products: str = "float32") -> None:
        self.kernel = placeholder(outputs, inputs)
        self.bias = placeholder(outputs)
        self.products = products

    def __call__(self, values: Float[Array, "*rows width"]) -> Float[Array, "*rows outputs"]:
        projected = self._times(values.reshape(-1, values.shape[-1]), self.kernel.get_value())
        return (projected + self.bias.get_value()[None]).reshape(*values.shape[:-1], -1)

    def _times(self, rows: Array, kernel: Any) -> Array:
        if isinstance(kernel, LowRank):
            return self._times(rows, kernel.frozen) + self._times(self._times(rows, kernel.down), kernel.up)
        return product("bw,ow->bo", rows, kernel, self.products)


class Norm(nnx.Module):
    def __init__(self, width: int, epsilon: float) -> None:
        self.scale = placeholder(width)
        self.bias = placeholder(width)
        self.epsilon = epsilon

    def __call__(self, values: Float[Array, "*rows width"]) -> Float[Array, "*rows width"]:
        rows = values.reshape(-1, values.shape[-1])
        centred = rows - rows.mean(-1, keepdims=True)
        normalised = centred * jax.lax.rsqrt(jnp.square(centred).mean(-1, keepdims=True) + self.epsilon)
        return (normalised * self.scale.get_value()[None] + self.bias.get_value()[None]).reshape(values.shape)
