"""One module for each coding client, named after it, which declares it as `CLIENT`.

Every command and git hook loads them all to learn their session variables. So they import
`refcoord.agent`, and whatever else is heavy, inside the functions that need it.
"""
