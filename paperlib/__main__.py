from paperlib.tools.cli import main

raise SystemExit(main())
