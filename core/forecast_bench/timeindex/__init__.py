"""Calendars, frequencies and the spacing of time stamps."""
