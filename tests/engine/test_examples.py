import inspect

import pytest

import slda_engine
from slda_engine import SparseLDA
from tests.support.examples import run_examples

METHODS = [name for name, _ in inspect.getmembers(SparseLDA, inspect.isfunction) if name[0] != "_"]


@pytest.mark.parametrize("name", slda_engine.__all__)
def test_the_example_of_a_public_class_runs(name):
    run_examples(getattr(slda_engine, name), SparseLDA=SparseLDA)


@pytest.mark.parametrize("name", METHODS)
def test_the_example_of_a_method_runs_after_that_of_its_class(name):
    run_examples(SparseLDA, getattr(SparseLDA, name), SparseLDA=SparseLDA)
