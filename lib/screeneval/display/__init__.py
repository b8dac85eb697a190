"""Sentences, tables, figures and worklists."""
