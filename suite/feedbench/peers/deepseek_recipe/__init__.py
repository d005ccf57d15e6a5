from feedbench.peers import Peer

PEER = Peer(name="deepseek-recipe", version="0.2.0", supported="0.2.0", compiled=True)
