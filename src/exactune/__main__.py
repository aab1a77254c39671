from exactune.cli._main import main

main()
