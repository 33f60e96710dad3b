"""USB image scanners, through the system's libfprint."""
