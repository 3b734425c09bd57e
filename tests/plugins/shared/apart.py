"""A fresh interpreter for checks that must import a network framework."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from forecast_bench.registry import Registry


def interpreter_for(model):
    environment = {"OMP_NUM_THREADS": "1", **Registry().models.find(model).environment}
    return ProcessPoolExecutor(1, get_context("spawn"), _set_environment, (environment,))


def _set_environment(environment):
    os.environ.update(environment)
