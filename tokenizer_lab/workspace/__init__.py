"""A folder that keeps a team's corpora, candidates and limits."""
