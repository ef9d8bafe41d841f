"""Instructions and memory, as text."""

from augpitn.bench import RunCost
from augpitn.cli.output import print_table
from augpitn.device_sim.network_cost import LayerCost, NetworkCost


def print_cost(cost: NetworkCost) -> None:
    print(
        f"One inference on {cost.board}, built with {cost.toolchain} and counted in an emulator:\n"
    )
    total = LayerCost(layer="all", **cost.model_dump(include=set(LayerCost.model_fields)))
    print_table(
        ("layer", "MACs", "instructions", "per MAC", "cycles (estimate)"),
        [
            (
                c.layer,
                c.macs,
                c.instructions,
                c.instructions / c.macs if c.macs else None,
                c.estimated_cycles,
            )
            for c in (*cost.layers, total)
        ],
    )
    print(
        f"Flash: {cost.flash_bytes:,} bytes. RAM: {cost.ram_bytes:,} bytes, {cost.stack_bytes} "
        "of them stack."
    )
    print(
        f"{cost.mismatches} of {cost.cases} random and extreme inputs differ from the integer "
        "reference."
    )
    if isinstance(cost, RunCost):
        whole = cost.firmware
        print(
            f"A whole beat, from scaling to mmHg, takes {whole.instructions_per_beat:,} "
            "instructions."
        )
        if whole.instructions_per_sample:
            print(
                f"The front end takes {whole.instructions_per_sample:.0f} instructions per sample."
            )
        print(
            f"Apart from its slots, the whole firmware takes {whole.flash_bytes:,} bytes of flash "
            f"and {whole.ram_bytes:,} of RAM. model.bin takes {whole.model_bytes:,}."
        )
