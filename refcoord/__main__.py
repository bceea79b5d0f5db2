from refcoord.cli.main import main

main()
