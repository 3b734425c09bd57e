"""The leaderboard as tables, notes and a verdict, for the terminal and for Markdown."""
