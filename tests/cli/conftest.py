from cli.fixtures import fake, run  # noqa: F401
