"""Time per palm image, comparison and search, on one thread and synthetic samples."""

from benchmarks.codes import SPEEDS, speeds
from benchmarks.markdown import print_table
from pipelines.palm.modality import Palm

if __name__ == "__main__":
    print_table(SPEEDS, speeds(Palm(), scales=(1, 4, 27)))
