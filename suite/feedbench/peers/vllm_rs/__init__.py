from feedbench.peers import Peer

PEER = Peer(
    name="vllm-rs",
    version="0.36.0",
    supported="0.36.0",
    installer="feedbench.jobs.setup.native:install_vllm",
    language="rust",
    own_code="rust/src/parser/",
)
