"""The command line's commands, a module each. They import what they need when run."""
