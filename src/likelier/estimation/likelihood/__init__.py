"""Maximum likelihood: the families, and one engine that fits them for all groups at once."""
