"""Shims, the plugin and CI templates, shipped as `refcoord.hooks`."""
