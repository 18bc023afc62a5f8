"""`swapjudge generate`: a model's answers to prompts, for the other commands to judge."""
