"""What each task measures on one model's predictions."""
