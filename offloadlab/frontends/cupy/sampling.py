"""`cupy.random`. NumPy draws the numbers, so a seed repeats them, but they are not cuRAND's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from offloadlab.frontends.cupy.array import ndarray, on_device
from offloadlab.frontends.cupy.errors import Partial
from offloadlab.frontends.cupy.library import compute
from offloadlab.frontends.cupy.transfers import coerce

# Each with the number of arguments that come before `dtype`.
_STATE_SAMPLERS = {
    "beta": 3,
    "binomial": 3,
    "exponential": 2,
    "gamma": 3,
    "lognormal": 3,
    "normal": 3,
    "poisson": 2,
    "randint": 3,
    "random_sample": 1,
    "standard_normal": 1,
    "uniform": 3,
}
_GENERATOR_SAMPLERS = """
    beta binomial chisquare exponential gamma geometric integers poisson random standard_exponential
    standard_gamma standard_normal
""".split()


def _draw(source: Any, name: str, arguments: Any, options: dict[str, Any], dtype: Any = None) -> Any:
    if name == "random_sample" and np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError("cupy.random only supports float32 and float64")

    def sample(*given: Any, **named: Any) -> Any:
        values = np.asarray(getattr(source, name)(*given, **named), dtype)
        # Rounding to float32 must not reach 1.
        return np.minimum(values, 1 - np.finfo(values.dtype).epsneg) if name == "random_sample" else values

    return compute(f"random.{name}", sample, arguments, options)


class RandomState(Partial):
    _lacks = " ".join(name for name in dir(np.random.RandomState) if not name.startswith("_"))

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        self._source = np.random.RandomState(np.random.MT19937(seed))

    def rand(self, *size: int, dtype: Any = float) -> Any:
        return self.random_sample(size, dtype)

    def randn(self, *size: int, dtype: Any = float) -> Any:
        return self.standard_normal(size, dtype)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if size is None:
            raise NotImplementedError("choice() without specifying size is not supported yet")
        a, p = (coerce(each) if isinstance(each, np.ndarray) else each for each in (a, p))
        return _draw(self._source, "choice", (a, size, replace, p), {})

    def permutation(self, a: Any) -> Any:
        return _draw(self._source, "permutation", (a,), {})

    def shuffle(self, a: ndarray) -> None:
        on_device(a).assign(self.permutation(a))


class Generator(Partial):
    _lacks = "bit_generator dirichlet f hypergeometric logseries power"

    def __init__(self, source: np.random.Generator) -> None:
        self._source = source

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = float) -> Any:
        return _draw(self._source, "uniform", (low, high, size), {}, dtype)


def _state_sampler(name: str, before_dtype: int) -> Callable[..., Any]:
    def sample(self: RandomState, *arguments: Any, dtype: Any = None, **options: Any) -> Any:
        dtype = arguments[before_dtype] if len(arguments) > before_dtype else dtype
        return _draw(self._source, name, arguments[:before_dtype], options, dtype)

    return sample


def _generator_sampler(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: _draw(self._source, name, arguments, options)


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(np.random.default_rng(seed))


for _name, _count in _STATE_SAMPLERS.items():
    setattr(RandomState, _name, _state_sampler(_name, _count))
for _name in _GENERATOR_SAMPLERS:
    setattr(Generator, _name, _generator_sampler(_name))


def names() -> dict[str, Any]:
    state = RandomState()
    shared = (*_STATE_SAMPLERS, "choice", "permutation", "rand", "randn", "seed", "shuffle")
    return {
        **{name: getattr(state, name) for name in shared},
        "Generator": Generator,
        "RandomState": RandomState,
        "default_rng": default_rng,
        "get_random_state": lambda: state,
        "random": state.random_sample,
    }
