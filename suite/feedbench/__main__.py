from feedbench.commands import main

main()
