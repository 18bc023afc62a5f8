"""The summary's section on people."""
