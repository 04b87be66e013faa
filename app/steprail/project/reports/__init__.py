"""The dashboard's pages and the report."""
