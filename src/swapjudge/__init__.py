"""Pairwise LLM-as-a-judge evaluation that measures position bias and takes it out."""
