"""Bind the generated log-likelihoods of single rows, which row_kernels.h describes."""

import numpy as np

cimport numpy as cnp

from symdiv.kernels import ACTIVE

cnp.import_array()

cdef extern from "row_kernels.h":
    ctypedef struct row_kernels:
        const char *name
        int predictors
        row_kernel terms, constant

    const row_kernels *symdiv_rows_baseline
    const row_kernels *symdiv_rows_avx2
    const row_kernels *symdiv_rows_avx512


cdef class RowLikelihood:
    """One family's kernels, for the instruction set in use unless another Variant is given."""

    def __cinit__(self, str name, variant=ACTIVE):
        cdef const row_kernels *entry = symdiv_rows_baseline
        if variant.name == "avx2":
            entry = symdiv_rows_avx2
        elif variant.name == "avx512":
            entry = symdiv_rows_avx512
        while entry.name != NULL and entry.name.decode() != name:
            entry += 1
        if entry.name == NULL:
            raise ValueError(f"there is no likelihood named {name!r}")
        self.name, self.predictors = name, entry.predictors
        self.terms, self.constant = entry.terms, entry.constant

    def __reduce__(self):
        return RowLikelihood, (self.name,)

    def derivatives(self, y, predictors, trials=None):
        """Return the kernel's terms along a new first axis. The arguments broadcast."""
        cdef int k = self.predictors
        if len(predictors) != k:
            raise ValueError(f"{self.name} takes {k} predictors, not {len(predictors)}")
        inputs = [y, *predictors, 1 if trials is None else trials]
        return self.apply(self.terms, (k + 1) * (k + 2) // 2, inputs)

    def constants(self, y, trials=None):
        """Return the part of each log-likelihood that `derivatives` leaves out."""
        inputs = [y] * (self.predictors + 1) + [1 if trials is None else trials]
        return self.apply(self.constant, 1, inputs)[0]

    cdef object apply(self, row_kernel kernel, int outputs, list inputs):
        cdef const double *sources[<int>MAX_PREDICTORS + 2]
        cdef double *targets[<int>MAX_TERMS]
        arrays = [np.asarray(array, float, order="C") for array in np.broadcast_arrays(*inputs)]
        result = np.empty((outputs, *arrays[0].shape))
        cdef Py_ssize_t k, n = arrays[0].size
        for k in range(len(arrays)):
            sources[k] = <double *>cnp.PyArray_DATA(arrays[k])
        for k in range(outputs):
            targets[k] = <double *>cnp.PyArray_DATA(result) + k * n
        with nogil:
            kernel(sources, targets, n)
        return result
