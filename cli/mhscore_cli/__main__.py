from mhscore_cli.main import main

main(prog_name="mhscore")
