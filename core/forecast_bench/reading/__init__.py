"""Files and data frames to panels."""
