"""A browser tab's state, the address that mirrors the state, and the tab's jobs."""
