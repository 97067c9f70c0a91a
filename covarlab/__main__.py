from covarlab.cli import main

raise SystemExit(main())
