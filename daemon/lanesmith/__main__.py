from lanesmith.cli import main

raise SystemExit(main())
