from rocprofsys._command import main

main()
