"""Series that add up: their structure, their totals and their reconciliation."""
