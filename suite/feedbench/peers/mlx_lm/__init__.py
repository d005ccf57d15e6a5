from feedbench.peers import Peer

PEER = Peer(
    name="mlx-lm",
    version="0.32.2",
    supported="0.31.0 to 0.32.2",
    marker="mlx_lm/__init__.py",
    requirements=("greenlet>=3.1,<4", "regex"),
    stand_ins=(
        "mlx",
        "transformers",
        "huggingface_hub",
        "numpy",
        "jinja2",
        "yaml",
        "tqdm",
        "resource",
    ),
)
