"""Charts, each defined once for the page, for picture files and for notebooks."""
