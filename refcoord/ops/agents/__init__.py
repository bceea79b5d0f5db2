"""An agent's life, from its session's start to its end, whichever client runs it."""
