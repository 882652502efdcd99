"""Losses, expected risk, referral and evaluation, for the probabilities of any model."""
