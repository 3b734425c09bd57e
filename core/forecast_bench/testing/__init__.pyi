from .conformance import assert_conforms as assert_conforms
from .conformance import check_model as check_model
from .finding import Finding as Finding
from .timing import time_model as time_model
