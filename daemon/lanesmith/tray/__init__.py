"""The tray icon and its window: a client of the protocol. Importing this loads no Qt."""
