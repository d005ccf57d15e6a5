from feedbench.peers import Peer

PEER = Peer(
    name="vllm",
    version="0.36.0",
    supported="0.23.0 to 0.36.0",
    marker="vllm/__init__.py",
    requirements=(
        "ijson",
        "msgspec",
        "openai>=2.45,<4",
        "oss-harmony>=0.0.11,<0.1",
        "packaging",
        "partial-json-parser",
        "prometheus-client",
        "pydantic>=2.12,<3",
        "regex",
    ),
    stand_ins=(
        "torch",
        "transformers",
        "xgrammar",
        "fastapi",
        "numpy",
        "huggingface_hub",
        "psutil",
        "zmq",
        "cloudpickle",
        "vllm.config",
        "vllm.env_override",
        "vllm.platforms",
        "vllm.multimodal",
        "vllm.transformers_utils",
        "vllm.utils.torch_utils",
    ),
    # Where it sees a GPU it imports its compiled extension, which a checkout lacks.
    variables={"VLLM_TARGET_DEVICE": "cpu"},
)
