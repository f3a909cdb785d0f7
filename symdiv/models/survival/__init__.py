"""Semiparametric models of survival times and other ordered outcomes."""
