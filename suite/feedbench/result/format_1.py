"""Brings a comparison that was stored in format 1 up to date."""

from typing import Any

from feedbench_workloads.model import DEFAULT_DIALECT


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """A stored result's fields, with its samples among them, as today's model has them."""
    strains = {tuple(strain["cell"]): strain for strain in fields.get("strains", ())}
    samples = []
    for sample in fields.get("samples", ()):
        values = {"cpu": sample["cpu"], "elapsed": sample["elapsed"]}
        if strain := strains.pop(tuple(sample["cell"]), None):  # there was one for all rounds
            values |= {"memory": strain["peak_bytes"], "worst-feed": strain["worst_feed"]}
        samples.append({**sample, "values": values})
    builds = {
        label: {**build, "import_hash": build["source_hash"]}
        for label, build in fields.get("builds", {}).items()
    }
    plan, table_size = {**fields["plan"], "dialects": [DEFAULT_DIALECT]}, None
    if (shard := plan.get("shard")) and shard["of"] == 1:  # it only carried the table's size
        plan["shard"], table_size = None, shard.get("table_cases") or None
    changed = {"plan": plan, "samples": samples, "builds": builds, "table_size": table_size}
    return {**fields, **changed, "method": "least"}
