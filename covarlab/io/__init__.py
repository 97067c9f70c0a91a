"""Users' text and tables, writing files whole or not at all, and downloads."""
