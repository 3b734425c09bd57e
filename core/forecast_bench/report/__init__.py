"""Results for people: terminal tables, charts, files and the HTML page."""
