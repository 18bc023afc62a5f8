"""Labels from people: the page that collects them, and the files that bring them back."""
