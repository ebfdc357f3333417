"""The program's entry. A hook is told apart here, before the commands take their time to load."""

import sys


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        from lorewell.hooks.client import run

        run()
        sys.exit(0)
    from lorewell.cli import main as commands

    commands.main()


if __name__ == "__main__":
    main()
