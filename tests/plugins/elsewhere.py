"""Calls a function in another process, to keep other libraries' frameworks out of this one."""

from contextlib import closing

import cloudpickle

from forecast_bench.execution.worker import Limits, Worker
from forecast_bench.pipeline.failure import Failure


def elsewhere(function, *arguments):
    with closing(Worker({})) as worker:
        result = worker.run(cloudpickle.dumps(function), arguments, Limits())
    assert not isinstance(result, Failure), result.log
    return result
