"""Files and data frames to panels: readers, calendars and the dataset catalogue."""
