import sys

from offloadlab.cli import main

sys.exit(main())
