"""Print stabilised programs as C and Cython. ``python -m symdiv.symbolic.codegen`` rewrites them."""
