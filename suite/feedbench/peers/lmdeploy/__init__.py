from feedbench.peers import Peer

PEER = Peer(
    name="lmdeploy",
    version="0.18.0",
    supported="commit 007255867 (before 0.13.0) to 0.18.0",
    marker="lmdeploy/__init__.py",
    whole_tags=True,
)
