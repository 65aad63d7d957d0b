"""`python -m sigproof`."""

import sys

from sigproof.cli import main

sys.exit(main())
