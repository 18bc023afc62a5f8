"""The jobs: each plans calls, has the engine send those the journal lacks, and reports."""
