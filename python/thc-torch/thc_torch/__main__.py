from thc_torch._cli import main

main()
