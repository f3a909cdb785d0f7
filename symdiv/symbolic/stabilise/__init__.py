"""Turn a closed form into floating-point programs that neither cancel nor overflow.

General rules propose many equivalent forms, a rounding-error analysis finds where each is
accurate, and a search picks the cheapest set that covers the whole domain.
"""
