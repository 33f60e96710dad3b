"""Time per iris image, comparison and search, on one thread and synthetic samples."""

from benchmarks.codes import print_speeds
from pipelines.iris.modality import Iris

if __name__ == "__main__":
    iris = Iris()
    print_speeds(iris, [iris.synthesise(person, 0).pixels for person in range(20)], scale=2)
