from dreampole import main

main()
