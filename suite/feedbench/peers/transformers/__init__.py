from feedbench.peers import Peer

PEER = Peer(
    name="transformers",
    version="5.27.1",
    supported="5.13.0 to 5.27.1",
    marker="src/transformers/__init__.py",
    root="src",
)
