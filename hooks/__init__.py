"""Shims, client settings and CI templates, shipped as `refcoord.hooks`."""
