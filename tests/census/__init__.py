"""Real environments, in which `ongpu check` is compared with really loading a package."""
