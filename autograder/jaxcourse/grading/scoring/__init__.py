"""Third step: an executed notebook becomes marks."""
