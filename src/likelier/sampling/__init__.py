"""Designs: sizing a sample, drawing it, carrying its design, and the variance under that."""
