"""Published protocols: what a plugin says of one, and how it is run."""
