"""What to train: the recipe, its conventions and its mix."""
