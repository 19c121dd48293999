"""What any slow program needs: a cache, threads, jobs, progress and safe writes."""
