"""Runs `inkridge` in the test's own process."""

from click.testing import CliRunner

from inkridge.cli import main


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
