"""`augpitn boards`."""

from augpitn.cli import options
from augpitn.cli.output import print_json, print_table


def boards(json: options.Json = False) -> None:
    """List the boards, and how far each has been tested."""
    from augpitn.boards.description import known_boards

    rows = [
        {
            "name": board.name,
            "core": board.chip.cpu,
            "flashed by": board.flash if board.uart else None,
            "what has been run": board.tested,
            "flash KB": board.chip.flash_kb,
            "RAM KB": board.chip.ram_kb,
        }
        for board in known_boards()
    ]
    if json:
        print_json(
            {
                "boards": [
                    {key.lower().replace(" ", "_"): v for key, v in row.items()} for row in rows
                ]
            }
        )
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows], text_columns=4)
        print("None has been run on hardware.")
