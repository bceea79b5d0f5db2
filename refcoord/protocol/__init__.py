"""The signed records that clones exchange, and the rules of exchanging them."""
