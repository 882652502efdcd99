"""``likelier completion``, and completing the names of files."""

import click
from click.shell_completion import CompletionItem, get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, options and files in SHELL.

    \b
    likelier completion bash >> ~/.bashrc
    likelier completion zsh >> ~/.zshrc
    likelier completion fish > ~/.config/fish/completions/likelier.fish
    """
    root, kind = click.get_current_context().find_root().command, get_completion_class(shell)
    assert kind is not None
    print(kind(root, {}, "likelier", "_LIKELIER_COMPLETE").source())


class _Source(click.types.StringParamType):
    """Text, which unlike Click's paths is not checked: it may be a pattern."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


def complete_files(command: click.Command) -> None:
    """A command's first argument is a file, and so is an option's FILE or PATH."""
    arguments = [own for own in command.params if isinstance(own, click.Argument)]
    for own in command.params:
        if own.type is click.STRING and (own in arguments[:1] or own.metavar in ("FILE", "PATH")):
            own.type = _Source()
    for inner in getattr(command, "commands", {}).values():
        complete_files(inner)
