"""What a browser tab remembers, how its address mirrors that, and its jobs."""
