"""Time the links and copulas that have no elementary form, at a fixed shape and order.

The first call at an order fills its table, so it is timed apart where that takes long. Where no
library has the function, the peer is the target of 200 ns a value.
"""

import time
from functools import partial

import numpy as np
from scipy import special
from timing import Row, contest, print_rows, race

import symdiv as sd

SIZE, ORDER, TARGET = 10**6, 0.3, 200e-9


def rows():
    rng = np.random.default_rng(0)
    theta, rho = rng.normal(0, 2, SIZE), rng.uniform(-0.95, 0.95, SIZE)
    strength, size = rng.gamma(2, 1, SIZE), f"{SIZE:,}"

    def series():
        return np.log(special.hyp2f1(ORDER, 1 - ORDER, 1, -(theta**2) / 4)) / (ORDER - 1)

    cauchy = partial(sd.link("cauchy").renyi, theta, ORDER)
    np.testing.assert_allclose(cauchy(), series(), atol=1e-12)
    yield contest("cauchy link, Rényi", size, cauchy, {"scipy.special.hyp2f1": series})

    links = {
        "student-t link": partial(sd.link("student-t", df=4.5).renyi, theta),
        "yang-prentice link": partial(sd.link("yang-prentice").renyi, theta, 0.5),
        "frank copula": partial(sd.copula("frank").renyi, 3 * theta),
    }
    slow_to_fill = {
        "clayton copula": partial(sd.copula("clayton").renyi, strength),
        "gumbel copula": partial(sd.copula("gumbel").renyi, 1 + strength),
        "student-t copula": partial(sd.copula("student-t", df=4).renyi, rho),
    }
    for name, function in (links | slow_to_fill).items():
        start = time.perf_counter()
        function(ORDER)
        first = time.perf_counter() - start
        yield Row(f"{name}, Rényi, first call", size, first, "the target", TARGET * SIZE)
        if name in slow_to_fill:
            later = race({name: partial(function, ORDER)})[name]
            yield Row(f"{name}, Rényi, later calls", size, later, "the target", TARGET * SIZE)


if __name__ == "__main__":
    print_rows(rows())
