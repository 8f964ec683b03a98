"""The entry point of a rule's job. `bureau.workflow.stages` describes its arguments."""

import sys

from bureau.workflow import stand_in

if stand_in.has_server():
    sys.exit(stand_in.main(*sys.argv[1:]))
else:
    from bureau.workflow import stages

    sys.exit(stages.main(*sys.argv[1:]))
