"""Baskets, the sets of items that are frequent in them, and association rules."""
