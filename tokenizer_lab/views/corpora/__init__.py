"""Words on what was read, and on changes to the workspace."""
