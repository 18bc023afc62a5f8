"""Users' files and tables to validated pairs."""
