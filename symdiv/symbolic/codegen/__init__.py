"""Print stabilised programs as C and Cython. Running this package rewrites the generated files."""
