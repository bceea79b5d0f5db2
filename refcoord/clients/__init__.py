"""What calls `refcoord-hook`, coding clients and git: parse, call, print."""
