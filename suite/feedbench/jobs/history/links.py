"""The repository's address on the web, from which commits are linked."""

import os
import re

from feedbench.errors import InputError
from feedbench.targets.git import Repository

_PLAIN_URL = re.compile(r"https?://[\w.:-]+(/[\w.~%+-]+)*", re.ASCII)
# Leaves out the user's name, which may be a token, and the port of SSH.
_REMOTE = re.compile(r"(?:(https?://)(?:[^/]*@)?|(?:ssh://)?[^/@]+@([^/:]+)(?::\d+/|[:/]))(.+)")


def repository_url(typed: str | None, repository: Repository | None, remote: str) -> str | None:
    if typed:
        if not _PLAIN_URL.fullmatch(url := typed.rstrip("/")):
            raise InputError("--repository-url must be a plain address, such as https://HOST/A/B")
        return url
    if "GITHUB_REPOSITORY" in os.environ:
        url = f"{os.environ.get('GITHUB_SERVER_URL')}/{os.environ['GITHUB_REPOSITORY']}"
    else:
        url = _web_address(repository.remote_url(remote) if repository else None)
    return url if _PLAIN_URL.fullmatch(url) else None


def _web_address(remote_url: str | None) -> str:
    if not (match := _REMOTE.fullmatch(remote_url or "")):
        return ""
    scheme, ssh_host, rest = match.groups()
    return (scheme or f"https://{ssh_host}/") + rest.rstrip("/").removesuffix(".git")
