"""Numbers, sentences, tables and bars that many views use."""
