"""Time the elementary links against peers that evaluate a formula of the same accuracy."""

from array_peers import compare
from formulas import TEXTBOOK, accurate, kernel
from timing import print_rows


def rows():
    for key in TEXTBOOK:
        sizes = (10**4, 10**6, 10**7) if key[0] == "po" else (10**6,)
        yield from compare(*kernel(key), accurate(key), sizes, {"rtol": 3e-14})


if __name__ == "__main__":
    print_rows(rows())
