"""Code that several plugins use. It registers nothing, and imports no plugin."""
