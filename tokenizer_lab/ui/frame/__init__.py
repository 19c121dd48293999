"""What surrounds every page: the server, the path of pages and the sidebar."""
