from feedbench.peers import Peer

PEER = Peer(
    name="ollama",
    version="0.40.4",  # as go.mod pins it
    supported="0.40.4",
    installer="feedbench.jobs.setup.native:install_go",
    language="go",
    own_code="github.com/ollama/ollama@",
)
