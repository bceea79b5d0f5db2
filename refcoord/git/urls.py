"""Whether two git URLs lead to one repository, as far as their text tells (spec C2)."""

import re
from dataclasses import dataclass

_SCHEMES = {"git+ssh": "ssh", "ssh+git": "ssh"}
_DEFAULT_PORTS = {"ssh": "22", "http": "80", "https": "443", "git": "9418"}
_USER_AND_HOST = r"(?:(?P<user>[^/]*)@)?(?P<host>\[[^]/]+\]|[^/\\:@]{2,})"  # `C:` is a drive
_URL = re.compile(rf"(?P<scheme>[a-z+]+)://{_USER_AND_HOST}(?::(?P<port>\d*))?/(?P<path>.*)")
_SCP_STYLE = re.compile(rf"{_USER_AND_HOST}:(?!:|//)(?P<path>.*)")
# As in ssh.github.com, altssh.gitlab.com and gitlab-ssh.example.com.
_SERVICE_NAME = re.compile(r"^(?:(?:ssh|altssh|www|git)\.)+(?=.*\.)|-ssh(?=\.)")
# What Bitbucket Server, Gerrit and servers under a subfolder put before the path on the web only.
_WEB_PREFIX = re.compile(r"^(?:scm|a|r|gerrit|git|gitlab|gitea)/")


@dataclass(frozen=True)
class _Address:
    scheme: str
    user: str
    host: str
    port: str
    path: str


def same_repository(one_url: str, other_url: str) -> bool:
    """Whether two URLs lead to one repository.

    False when in doubt: a fork differs only in its path, and a mirror only in its host.
    """
    one, other = _parse(one_url), _parse(other_url)
    if not (one and other):
        return one_url == other_url
    if (one.scheme, one.host) == (other.scheme, other.host) and one.port != other.port:
        return False
    if one.scheme == other.scheme == "ssh" and one.user != other.user:
        return False  # a path may start at each user's home
    return _same_host(one, other) and (
        one.path == other.path or _is_web_path_of(one, other) or _is_web_path_of(other, one)
    )


def _parse(url: str) -> _Address | None:
    """Split a URL into its parts. A local path or a remote helper's address gives None."""
    if not (match := _URL.fullmatch(url) or _SCP_STYLE.fullmatch(url)):
        return None
    parts = match.groupdict("")
    scheme = parts.get("scheme", "ssh")
    scheme = _SCHEMES.get(scheme, scheme)
    if scheme not in _DEFAULT_PORTS:
        return None
    port = parts.get("port") or _DEFAULT_PORTS[scheme]
    path = parts["path"].strip("/").removesuffix(".git")
    return _Address(scheme, parts["user"], parts["host"].lower(), port, path)


def _same_host(one: _Address, other: _Address) -> bool:
    return _site(one) == _site(other) or _is_alias_of(one, other) or _is_alias_of(other, one)


def _site(address: _Address) -> str:
    return _SERVICE_NAME.sub("", address.host)


def _is_alias_of(alias: _Address, real: _Address) -> bool:
    """Whether one address is an SSH alias of the other's host.

    An alias counts only if it names its host, as `github-work` and `github.com-work` do.
    """
    domain = re.search(r"([^.]+)\.[a-z]+$", real.host)
    if alias.scheme != "ssh" or not domain:
        return False
    label = re.sub(rf"^{re.escape(real.host)}(?=[-_])", domain[1], alias.host)
    return "." not in label and domain[1] in re.split("[-_]", label)


def _is_web_path_of(web: _Address, ssh: _Address) -> bool:
    if not (web.scheme.startswith("http") and ssh.scheme == "ssh"):
        return False
    on_azure_devops = "v3/" + web.path.replace("/_git/", "/")
    return ssh.path in (_WEB_PREFIX.sub("", web.path), on_azure_devops)
