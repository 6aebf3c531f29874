import os
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from onnx.backend.test.loader import load_model_tests
from onnx_nodes import is_in_scope, refusal_of

TESTS = sorted(load_model_tests(kind="node"), key=lambda test: test.name)

# docs/onnx.md gives these counts.
TOTAL, IN_SCOPE, PASSING, PASSING_IN_SCOPE = 2228, 2009, 1973, 1970


def test_the_pinned_package_has_the_expected_tests():
    assert (len(TESTS), sum(map(is_in_scope, TESTS))) == (TOTAL, IN_SCOPE)


@pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["fast", "reference"])
def test_no_node_test_is_wrong_and_most_pass(flags):
    faults = {}

    def passes(test):
        with TemporaryDirectory() as scratch:
            try:
                return refusal_of(test, flags, Path(scratch)) is None
            except AssertionError as fault:
                faults[test.name] = str(fault)
                return False

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(compress(TESTS, pool.map(passes, TESTS)))
    assert faults == {}
    assert (len(passed), sum(map(is_in_scope, passed))) == (PASSING, PASSING_IN_SCOPE)
    assert PASSING_IN_SCOPE >= 0.95 * IN_SCOPE
