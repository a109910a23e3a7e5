"""Reading and editing agents' config files. What is particular to an agent comes from its format's `Configs`."""
