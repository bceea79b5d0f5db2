"""Claims and edits: making, settling, following and looking up."""
