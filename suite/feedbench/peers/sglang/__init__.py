from feedbench.peers import Peer

PEER = Peer(
    name="sglang",
    version="1.0.1",
    supported="0.5.13 to 1.0.1",
    marker="python/sglang/__init__.py",
    root="python",
)
