from scoregaze.cli import main

main()
