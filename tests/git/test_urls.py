"""Which pairs of URLs count as one repository."""

import pytest

from refcoord.git.urls import same_repository

WEB = "https://github.com/team/shop.git"
SAME = [
    (WEB, WEB),
    (WEB, "git@github.com:team/shop.git"),
    (WEB, "github.com:/team/shop"),
    (WEB, "ssh://git@GitHub.com/team/shop/"),
    (WEB, "git+ssh://git@github.com:2222/team/shop"),
    (WEB, "ssh://git@ssh.github.com:443/team/shop.git"),
    (WEB, "https://alice:made-up@www.github.com/team/shop"),
    (WEB, "git://github.com/team/shop"),
    (WEB, "git@github-work:team/shop.git"),
    (WEB, "work_github:team/shop.git"),
    (WEB, "git@github.com-work:team/shop.git"),
    ("git@github.com:team/shop", "ssh://git@github.com:22/team/shop"),
    ("https://gitlab.com/a/b/shop", "ssh://git@altssh.gitlab.com:443/a/b/shop"),
    ("https://git.example.com/shop", "git@ssh.example.com:shop"),
    ("https://git.example.com/shop", "git@ssh.git.example.com:shop"),
    ("https://code.example.com/shop", "git@code-ssh.example.com:shop"),
    ("https://example.com/scm/team/shop.git", "ssh://git@example.com:7999/team/shop.git"),
    ("https://example.com/a/shop", "ssh://alice@example.com:29418/shop"),
    ("https://org@dev.azure.com/org/team/_git/shop", "git@ssh.dev.azure.com:v3/org/team/shop"),
    ("http://[::1]:3000/team/shop", "ssh://git@[::1]:2222/team/shop"),
    ("../shop.git", "../shop.git"),
]
DIFFERENT = [
    (WEB, "https://github.com/alice/shop.git"),
    (WEB, "git@github.com:alice/shop.git"),
    (WEB, "git@github.com:team/shop-fork.git"),
    (WEB, "git@github.com:team/Shop.git"),
    (WEB, "git@github.com:shop.git"),
    (WEB, "git@github-work:alice/shop.git"),
    (WEB, "git@gitlab.com:team/shop.git"),
    (WEB, "git@gitlab-work:team/shop.git"),
    (WEB, "git@github.example.com:team/shop.git"),
    (WEB, "git@github.com-mirror.example.com:team/shop.git"),
    (WEB, "https://github-work/team/shop.git"),
    (WEB, "backup:team/shop.git"),
    (WEB, "helper::github.com/team/shop.git"),
    (WEB, "no_push"),
    (WEB, ""),
    ("https://gitlab.com/alice/team/shop", "git@gitlab.com:team/shop"),
    ("https://example.com/git/shop", "https://example.com/shop"),
    ("https://example.com/scm/team/shop", "ssh://git@example.com:7999/~alice/shop"),
    ("https://example.com/shop", "git@mirror.example.com:shop"),
    ("http://example.com:3000/shop", "http://example.com:3001/shop"),
    ("alice@example.com:shop", "bob@example.com:shop"),
    ("server:shop", "server-backup:shop"),
    ("/srv/shop.git", "/srv/fork.git"),
    ("C:/shop", "D:/shop"),
    ("file:///srv/shop", "example.com:/srv/shop"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_two_ways_to_one_repository(one, other):
    assert same_repository(one, other)
    assert same_repository(other, one)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_fork_a_mirror_or_a_doubtful_url_is_another_repository(one, other):
    assert not same_repository(one, other)
    assert not same_repository(other, one)
