from feedbench.peers import Peer

PEER = Peer(
    name="transformers",
    version="5.27.1",
    supported="5.13.0 to 5.27.1",
    marker="src/transformers/__init__.py",
    root="src",
    requirements=("jinja2", "numpy", "packaging", "pyyaml", "regex", "typing-extensions"),
    bare_requirements=("tokenizers>=0.23.1,<0.24",),
    # No one version of the Hub's client passes the checks of all releases.
    stand_ins=(
        "huggingface_hub",
        "httpx",
        "safetensors",
        "tqdm",
        "transformers.dependency_versions_check",
    ),
    variables={"TRANSFORMERS_NO_ADVISORY_WARNINGS": "1"},
)
