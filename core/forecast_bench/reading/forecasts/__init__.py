"""Files of forecasts that were made earlier or elsewhere."""
