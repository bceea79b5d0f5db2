"""A repository's git configuration, with every include resolved by git itself."""

import os

from refcoord.core.errors import RefcoordError
from refcoord.git.run import Git


class GitConfig:
    def __init__(self, git: Git, *git_options: str) -> None:
        listing = git.fields(*git_options, "config", "--list", "-z")
        # A key with no value at all means "true".
        pairs = (entry.partition("\n") for entry in listing)
        self.entries = [(key, value if newline else "true") for key, newline, value in pairs]

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.entries if name == key]

    def get(self, key: str) -> str:
        return (self.values(key) or [""])[-1]

    def remotes(self) -> list[str]:
        keys = (key for key, _ in self.entries if key.startswith("remote."))
        return list(dict.fromkeys(key[7:-4] for key in keys if key.endswith(".url")))

    def code_remote(self) -> str:
        """The remote that the team's branches are on, or "" if there is none."""
        tracked = [v for k, v in self.entries if k.startswith("branch.") and k.endswith(".remote")]
        remotes = self.remotes()
        return next((name for name in ["origin", *tracked, *remotes] if name in remotes), "")

    def object_format(self) -> str:
        return self.get("extensions.objectformat") or "sha1"

    def author(self) -> tuple[str, str]:
        """The configured name and email. Git's own guess would publish the host's name."""
        name = self.get("user.name") or os.environ.get("GIT_AUTHOR_NAME", "")
        email = self.get("user.email") or os.environ.get("GIT_AUTHOR_EMAIL", "")
        if not (name.strip() and email.strip()):
            raise RefcoordError(
                "git has no identity here. Set one: "
                'git config --global user.name "Your Name" && '
                "git config --global user.email you@example.com"
            )
        return name.strip(), email.strip()
