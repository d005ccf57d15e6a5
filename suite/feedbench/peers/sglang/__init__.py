from feedbench.peers import Peer

PEER = Peer(
    name="sglang",
    version="1.0.1",
    supported="0.5.13 to 1.0.1",
    marker="python/sglang/__init__.py",
    root="python",
    requirements=(
        "jsonschema>=4.18,<5",
        "meteorjson>=3.13,<4",
        "msgspec",
        "openai==2.8.0",
        "orjson",
        "packaging",
        "partial-json-parser",
        "pydantic>=2.10,<3",
        "regex",
        "deepseek-recipe==0.2.0; sys_platform != 'win32'",
    ),
    bare_requirements=("tokenizers>=0.23.1,<0.24",),
    stand_ins=(
        "torch",
        "transformers",
        "xgrammar",
        "sglang.lang",
        "sglang.srt.utils",
        "sglang.utils",
    ),
)
