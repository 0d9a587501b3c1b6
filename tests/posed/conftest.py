from cli.conftest import job, reference  # noqa: F401
