"""Time per iris image, comparison and search, on one thread and synthetic samples."""

from benchmarks.codes import SPEEDS, speeds
from benchmarks.markdown import print_table
from pipelines.iris.modality import Iris

if __name__ == "__main__":
    print_table(SPEEDS, speeds(Iris(), scales=(1, 2, 12.5)))
