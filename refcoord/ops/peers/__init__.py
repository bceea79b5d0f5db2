"""Peers: what every session is doing, where two collide, and steering one."""
