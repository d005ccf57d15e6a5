from feedbench.peers import Peer

_UNUSED_PACKAGES = """
    PIL aiohttp cbor2 cloudpickle cpuinfo fastapi huggingface_hub psutil pybase64 requests
    sentencepiece tiktoken torch transformers urllib3 uvloop xgrammar zmq
"""
_ENGINE = """
    compilation config env_override multimodal platforms transformers_utils utils.torch_utils
    v1.metrics
"""

PEER = Peer(
    name="vllm",
    version="0.36.0",
    supported="0.23.0 to 0.36.0",
    marker="vllm/__init__.py",
    requirements=(
        "ijson",
        "jsonschema",
        "msgspec",
        "numpy",
        "openai>=2.45,<4",
        "oss-harmony>=0.0.11,<0.1",
        "packaging",
        "partial-json-parser",
        "prometheus-client",
        "pydantic>=2.12,<3",
        "pydantic-extra-types[pycountry]",
        "regex",
    ),
    bare_requirements=("mistral-common>=1.11,<2",),
    stand_ins=(*_UNUSED_PACKAGES.split(), *(f"vllm.{name}" for name in _ENGINE.split())),
    # Where it sees a GPU it imports its compiled extension, which a checkout lacks. Older
    # versions ignore the variable.
    hidden=("vllm.third_party.pynvml", "amdsmi"),
    variables={"VLLM_TARGET_DEVICE": "cpu"},
)
