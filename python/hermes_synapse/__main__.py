from hermes_synapse.cli.main import main

main()
