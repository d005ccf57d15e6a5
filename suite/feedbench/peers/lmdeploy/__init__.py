from feedbench.peers import Peer

PEER = Peer(
    name="lmdeploy",
    version="0.18.0",
    supported="0.13.0 to 0.18.0, and commits from 007255867 on",
    marker="lmdeploy/__init__.py",
    whole_tags=True,
    requirements=(
        "apache-tvm-ffi==0.1.11",
        "mmengine-lite>=0.10,<0.11",
        "oss-harmony>=0.0.11,<0.1",
        "packaging",
        "partial-json-parser",
        "pydantic>=2.10,<3",
        "shortuuid",
    ),
    bare_requirements=("xgrammar==0.2.9",),
    stand_ins=("torch", "transformers", "tqdm", "PIL", "psutil", "pybase64", "requests", "urllib3"),
    variables={"TVM_FFI_DISABLE_TORCH_C_DLPACK": "1"},  # or it compiles an extension for PyTorch
)
