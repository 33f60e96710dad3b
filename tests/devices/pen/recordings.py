"""The real tablet recordings."""

import csv

from tests.parts import real_data


def table(relative, delimiter=","):
    with real_data(f"devices/{relative}").open() as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def recording(name):
    """A recording's log, and its descriptor file if it has one."""
    row = next(row for row in table("recordings/INDEX.tsv", "\t") if row["name"] == name)
    descriptor = row["descriptor_file"] and real_data(f"devices/{row['descriptor_file']}")
    return real_data(f"devices/{row['file']}"), descriptor or None
