"""The sizes past which input is refused at once."""

FILE_BYTES = 4 * 2**30  # once decompressed
HORIZON = 100_000
FORECAST_ROWS = 50_000_000  # series × horizon
GAPS_IN_SERIES = 2_000_000  # absent steps that one series may gain when put on the clock
GAPS_IN_PANEL = 200_000_000
CLOCK_STEPS = 200_000_000
