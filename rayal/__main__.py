from rayal.cli.app import main

main()
