"""Semiparametric models of right-censored survival times."""
