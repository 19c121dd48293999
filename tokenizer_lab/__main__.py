from tokenizer_lab.cli import main

main()
