"""Desktop integration and health checks."""
