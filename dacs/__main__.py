"""`python -m dacs`."""

from dacs.cli.main import main

main()
