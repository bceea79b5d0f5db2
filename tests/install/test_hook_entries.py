"""The generated hook entries, which teams have committed and Codex has approved by their hash."""

from hashlib import sha256

import pytest

from refcoord.install.hook_entries import hooks_file

# Of the settings files that 0.1.0 installed.
RELEASED = {
    "claude": "7ef75dd7441579719ef86cdb40c408c021d2f84d5552dc96abe0e06a28a371b2",
    "codex": "ca4873a9d4681654117afcdc21ae21cb6956f10320dfa14e2ead0ed60e854ddc",
    "gemini": "946b290a95b3e1d5c0b2e3ef72a1739230ac384fab379524aaa9ecd944ab9c55",
}


@pytest.mark.parametrize("client", RELEASED)
def test_they_are_byte_for_byte_the_released_ones(client):
    assert sha256(hooks_file(client).encode()).hexdigest() == RELEASED[client]
