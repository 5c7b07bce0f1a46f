from rayal.cli.app import run

run()
