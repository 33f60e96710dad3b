import tracemalloc

from pipelines.signature.modality import Signature
from pipelines.signature.verifier import MOST_DESCRIBED


def test_stored_templates_stay_small_and_score_the_same_however_many_are_used():
    signature = Signature()
    *references, probe = (signature.extract(signature.synthesise(1, n)) for n in range(6))
    enrolled = signature.enroll(references)
    arrays, score = signature.dump(enrolled), signature.compare(enrolled, probe)
    tracemalloc.start()
    try:
        templates = [signature.load(arrays) for _ in range(10 * MOST_DESCRIBED)]
        scores = {signature.compare(each, probe) for each in [*templates, templates[0]]}
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert scores == {score}
    assert held < 3 * len(templates) * sum(array.nbytes for array in arrays.values())
