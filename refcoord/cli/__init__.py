"""The `refcoord` command: parse, call, print."""
