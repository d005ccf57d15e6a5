from feedbench.peers import Peer

PEER = Peer(
    name="vllm",
    version="0.36.0",
    supported="0.23.0 to 0.36.0",
    marker="vllm/__init__.py",
)
