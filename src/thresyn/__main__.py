import sys

from thresyn.cli.main import main

sys.exit(main())
