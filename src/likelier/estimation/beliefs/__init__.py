"""Conjugate beliefs about a parameter, which data update by Bayes' rule."""
