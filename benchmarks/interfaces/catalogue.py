"""Every feature, under the title of its table."""

from benchmarks.interfaces.administering import ADMINISTERING
from benchmarks.interfaces.arrays import NUMBERS
from benchmarks.interfaces.recognising import RECOGNISING
from benchmarks.interfaces.sample_files import SAMPLE_FILES

TABLES = {
    "recognising": RECOGNISING,
    "administering": ADMINISTERING,
    "measuring": [*SAMPLE_FILES, *NUMBERS],
}
FEATURES = [feature for table in TABLES.values() for feature in table]
