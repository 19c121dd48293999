"""Questions asked of an engine, answered as tables."""
