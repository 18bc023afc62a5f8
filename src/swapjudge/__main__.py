from swapjudge.cli import main

raise SystemExit(main())
