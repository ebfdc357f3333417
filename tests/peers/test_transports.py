"""A team's whole round over a real `sshd` and `git http-backend`."""

import subprocess
from pathlib import Path

import pytest
from git_server import needs_sshd, serve_git, serve_ssh
from support import git, posix_only, refused, text_of

import lorewell

pytestmark = pytest.mark.slow


@pytest.fixture
def ssh(team, monkeypatch):
    """The remote's URL. The server lets in no key yet."""
    with serve_ssh(team.folder / "ssh") as (host, command):
        monkeypatch.setenv("GIT_SSH_COMMAND", command)
        yield host + team.remote


@pytest.fixture
def over_ssh(team, ssh):
    """With the user's own SSH key."""
    folder = team.folder / "ssh"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / "user"], check=True)
    (folder / "authorized_keys").write_text((folder / "user.pub").read_text())
    return ssh


@pytest.fixture
def over_http(team, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_git(team.folder, b"ann:hunter2") as address:
        yield f"http://ann:hunter2@{address}/remote.git"


@posix_only
@pytest.mark.parametrize("transport", ["over_http", pytest.param("over_ssh", marks=needs_sshd)])
def test_a_team_with_a_protected_main(team, base, request, transport):
    url = request.getfixturevalue(transport)
    base.write("p", "From Ann.")
    assert base.promote(base.sync(url).branch, apply=True).applied
    team.protect_main()
    waiting = base.trust(team.become("bob"))
    assert "hunter2" not in waiting.proposal.next_step
    team.merge_request(waiting.proposal.branch, "squash", delete=True)
    with lorewell.clone(url, "ours", creator=waiting.creator) as bob:
        for line in ("First.", "Second."):
            bob.append("p", line)
            proposal = bob.promote(bob.sync().branch, apply=True).proposal
        team.merge_request(proposal.branch, "rebase", delete=True)
        bob.append("p", "Third.")
        git(bob.path, "checkout", "main")
        git(bob.path, "pull")
        bob.sync()
        assert text_of(bob, "p").endswith("From Ann.\nFirst.\nSecond.\nThird.\n")


@needs_sshd
def test_sshd_refuses_until_it_has_the_peers_own_key(team, base, ssh, workspace):
    with refused("remote_refused"):
        base.sync(ssh)
    Path(team.folder, "ssh", "authorized_keys").write_text(workspace.whoami().key + "\n")
    assert base.sync(ssh).pushed


@needs_sshd
def test_an_ssh_host_that_is_not_known_gets_nothing(team, base, over_ssh):
    Path(team.folder, "ssh", "known_hosts").write_text("")
    with refused("remote_unreachable") as caught:
        base.sync(over_ssh)
    assert "Host key verification failed" in str(caught.value)
    assert git(team.remote, "for-each-ref") == ""
