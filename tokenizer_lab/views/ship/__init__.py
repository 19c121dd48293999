"""Words on exports and on adapting a model's tokenizer."""
