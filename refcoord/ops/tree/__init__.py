"""One working tree, many sessions: whose lines are whose, and what follows from that."""
