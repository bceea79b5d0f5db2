"""Plain files, of a clone or of the account, that outlive any database."""
