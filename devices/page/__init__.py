"""The signature pad in the console's page."""
