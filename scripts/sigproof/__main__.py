"""`python -m sigproof`."""

import sys

from sigproof.commands.cli import main

sys.exit(main())
