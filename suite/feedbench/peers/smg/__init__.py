from feedbench.peers import Peer

PEER = Peer(
    name="smg",
    version="1.10.0",  # of both crates, as Cargo.toml pins them
    supported="1.10.0",
    installer="feedbench.jobs.setup.native:install_rust",
    language="rust",
    own_code=r"(tool|reasoning)-parser-[\d.]+/",
)
