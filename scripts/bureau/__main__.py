"""`python -m bureau` is the command `bureau`."""

import sys

from bureau.cli.main import main

sys.exit(main())
