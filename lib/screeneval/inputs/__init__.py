"""Users' files and parameters, turned into plain typed values or a clear error."""
