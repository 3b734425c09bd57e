"""Takes holidays and days of the month out of a history, and puts them into forecasts."""
