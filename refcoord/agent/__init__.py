"""What each event in a coding agent's session sets off."""
