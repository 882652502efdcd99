"""Estimates with their uncertainty: by design, by likelihood and by Bayes' rule."""
