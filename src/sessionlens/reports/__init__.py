"""One module per report; each returns a document made of blocks."""
