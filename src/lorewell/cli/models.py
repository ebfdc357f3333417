"""Commands for embedding models, the judge and the provider."""

import click

from lorewell.cli.framework import Group, Output, base_argument
from lorewell.models.model import NO_MODEL
from lorewell.models.runtime import obstacle_to
from lorewell.plurals import plural
from lorewell.workspace.models import ModelInfo
from lorewell.workspace.workspace import Workspace


@click.group("models", cls=Group, default="list")
def models() -> None:
    """List, fetch and choose embedders, the judge and the provider."""


@models.command("list")
def list_models(workspace: Workspace) -> Output:
    """List the models; * marks the default embedder, the judge and the provider."""
    every = workspace.models.list()
    chosen = workspace.settings()["provider"]
    data = {
        "models": [model for model in every if model.role == "embedder"],
        "judges": [model for model in every if model.role == "judge"],
        "provider": chosen,
    }
    lines = list(map(_describe, every))
    if chosen != NO_MODEL:
        lines.append(f"* {chosen}  (provider)")
    obstacles = filter(None, (obstacle_to(model.name) for model in every))
    return Output(data, "\n".join(lines), {str(obstacle) for obstacle in obstacles})


@models.command("pull")
@click.argument("model")
@click.option("--again", is_flag=True, help="Fetch it even if it is installed.")
def pull(workspace: Workspace, model: str, again: bool) -> Output:
    """Fetch an embedder or a judge by hub name, or from a folder.

    A model with no ONNX file is converted, once; that needs the `convert` extra.
    """
    info = workspace.models.pull(model, again=again)
    return Output(info, _describe(info))


@models.command("use")
@base_argument()
@click.argument("model")
@click.option("--endpoint", metavar="URL", help="MODEL is served by this OpenAI-compatible API.")
@click.option("--no-embed", is_flag=True, help="Leave the embedding for later.")
def use(
    workspace: Workspace, base: str, model: str, endpoint: str | None, no_embed: bool
) -> Output:
    """Choose a base's model, fetch it, and embed the base.

    MODEL is a hub name, a folder, or `none` for keywords only. An endpoint is sent the text of
    every page; its key goes in $LOREWELL_EMBEDDING_API_KEY.
    """
    if endpoint and not endpoint.startswith(("http://", "https://")):
        raise click.UsageError("--endpoint takes a URL, such as http://localhost:11434/v1.")
    name = workspace.models.use(base, f"{endpoint}#{model}" if endpoint else model)
    opened = workspace.open(base)
    vectors = None if no_embed or name == NO_MODEL else opened.embed()
    done = "" if vectors is None else f", with {plural(vectors, 'vector')}"
    data = {"base": opened.name, "model": name, "vectors": vectors}
    return Output(data, f"{opened.name} now uses {name}{done}.")


@models.command("judge")
@click.argument("model", required=False)
def judge(workspace: Workspace, model: str | None) -> Output:
    """Choose and fetch the model that compares facts.

    MODEL is an NLI cross-encoder's hub name or folder, or `none`, and then serves every language.
    Without it, the judge that is already chosen is fetched, or else the default for English.
    """
    chosen = workspace.settings()["judge"]
    if model is not None:
        chosen = workspace.models.use_judge(model)
    elif chosen != NO_MODEL:
        workspace.models.pull(chosen, role="judge")
    setting = workspace.settings().get("judge")
    overridden = model is not None and setting.value != chosen
    notices = [f"{setting.origin} overrides this with {setting.value}."] if overridden else []
    text = "There is no judge." if chosen == NO_MODEL else f"The judge is {chosen}."
    return Output({"judge": chosen}, text, notices)


@models.command("provider")
@click.argument("name", required=False)
@click.option("--project", is_flag=True, help="Choose it for this project only.")
@click.option("--check", is_flag=True, help="Ask it one tiny question first.")
def provider(workspace: Workspace, name: str | None, project: bool, check: bool) -> Output:
    """Show or choose the language model for jobs and chat.

    It is sent the text that it works on. NAME is one of:

    \b
      anthropic:MODEL   key in $ANTHROPIC_API_KEY
      openai:MODEL      key in $OPENAI_API_KEY
      gemini:MODEL      key in $GEMINI_API_KEY
      ollama:MODEL      at $OLLAMA_BASE_URL, or on this machine
      URL#MODEL         an OpenAI-compatible server; key in $LOREWELL_PROVIDER_API_KEY
      claude[:MODEL]    Claude Code, with its own login
      codex[:MODEL]     Codex, with its own login
      'command:ARGS'    a program that reads stdin and answers on stdout
      none              the calling agent answers jobs
    """
    if project and name is None:
        raise click.UsageError("--project needs the NAME to choose.")
    reply = workspace.models.check_provider(name) if check else None
    notices = []
    if name is None:
        setting = workspace.settings().get("provider")
        name, notices = setting.value, workspace.settings().notes
    elif (setting := workspace.models.use_provider(name, project=project)).value != name:
        notices = [f"{setting.origin} overrides this with {setting.value}."]
    text = f"The provider is {name}."
    if name == NO_MODEL:
        text = "There is no provider, so the calling agent answers jobs."
    if reply:
        text += f" It answered: {' '.join(reply.text.split())[:200]}"
    return Output({"provider": name, "reply": reply}, text, notices)


def _describe(model: ModelInfo) -> str:
    remarks = ["judge" if model.role == "judge" else ""]
    remarks.append({True: "multilingual", False: "English", None: ""}[model.multilingual])
    remarks.append(f"{model.bytes / 1e6:.0f} MB" if model.installed else "not installed")
    if model.download_bytes and not model.installed:
        remarks.append(f"about {model.download_bytes / 1e6:.0f} MB to fetch")
    remarks.append(f"used by {', '.join(model.bases)}" if model.bases else "")
    return f"{'*' if model.default else ' '} {model.name}  ({'; '.join(filter(None, remarks))})"
