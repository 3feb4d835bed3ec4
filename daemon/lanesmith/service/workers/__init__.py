"""The processes that run the models, so that the daemon stays small and outlives their faults."""
