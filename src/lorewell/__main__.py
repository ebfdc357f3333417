"""The program's entry. Hooks and the MCP server start here, before the commands have loaded."""

import sys


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        from lorewell.hooks.client import run

        run()
        sys.exit(0)
    greeter = None
    if sys.argv[1:2] == ["mcp"]:
        from lorewell.mcp.greeter import greet_at_once

        greeter = greet_at_once(sys.argv[2:])
    from lorewell.cli import main as commands

    commands.main(greeter)


if __name__ == "__main__":
    main()
