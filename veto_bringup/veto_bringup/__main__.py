import sys

from veto_bringup.cli.main import main

sys.exit(main())
