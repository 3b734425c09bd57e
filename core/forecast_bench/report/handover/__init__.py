"""A forecast for the person who asked for it: what the page and the workbook say."""
