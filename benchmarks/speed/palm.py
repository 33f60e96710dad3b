"""Time per palm image, comparison and search, on one thread and synthetic samples."""

from benchmarks.codes import print_speeds
from pipelines.palm.modality import Palm

if __name__ == "__main__":
    palm = Palm()
    print_speeds(palm, [palm.synthesise(person, 0).pixels for person in range(20)], scale=4)
