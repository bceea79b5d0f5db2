"""Operations: what commands and hooks do, built from rules and storage."""
