"""Messages that the command line shares, with its commands put as the window's menus."""

_IN_THE_WINDOW = {
    "`steprail doctor` looks it over": "Help > Check this computer looks it over",
    "`steprail restore` has them": "Project > Restore a snapshot has them",
    "`steprail restore` copies it": "Project > Restore a snapshot copies it",
    "`steprail restore --salvage` puts": "opening it offers to put",
    "save what can be read with `steprail restore --salvage`": "open it to save what can be read",
    "`steprail import` creates one": "It may have been moved, or be on a stick that is not in",
    "`steprail merge --conflicts` lists.": "Team > List conflicts from merges shows.",
    "`steprail merge --conflicts` lists the other": "Not listed here:",
    "`steprail release`, or Team > Held-back traces, gives": "Team > Held-back traces gives",
    " or with `steprail rollouts`": "",
    ", or run `steprail model gpu try`": "",
    "delivered only with --with-gold": "delivered only with “Include gold traces” ticked",
    "until `withdraw --undo`": "until they are put back from the Team menu",
    "--afresh deals those too": "“Deal every trace anew” deals those too",
    "--afresh deals another": "“Replace unfinished packs” deals another",
    "Deal another with --afresh": "Deal another, with “Replace unfinished packs”",
    "Import more with --gold": "Import more labelled traces as gold",
    "Import labelled traces with --gold": "Import labelled traces as gold",
    "see excluded_annotators": "see “Leave out of exports” in Settings",
    "more steps than max_steps=": "more steps than ",
    "fields of meta": "of the traces' other fields",
    "in a search, --where, --by and --meta-keys": "in a search",
    "Import its file again with --update first": "First import its file again, as an update",
    "import with --format step-rows": "choose “A table with a row for each step” for Format",
    "name the right encoding (--encoding)": "name the right one under Encoding",
    "export it in the steprail format": "export it in Steprail's own format",
    "Export it in the steprail format": "Export it in Steprail's own format",
    "this is not a GGUF model file": "this is not a model's file",
    "The llm strategy needs a model. Give --model or --endpoint, choose one in the window's Model "
    "menu, or use another strategy": "Choose a model in the Model menu, or cut the steps another "
    "way",
    " (the format trl) or neutral (steps)": " or neutral",
    " (trl) or neutral (steps)": " or neutral",
    "counts from 0 in the format processbench": "may count from 0",
    ", and from 1 in mr-gsm8k": " or from 1",
    "Convert it with `inspect log convert --to json`": "Have Inspect convert it to a plain log",
    "kept as plain meta": "kept only among the trace's other fields",
    "kept in meta": "kept among the trace's other fields",
    "is not valid JSON or Python": "cannot be read as one",
    "not valid JSON:": "it cannot be read:",
    "with Potato's own list of steps": "with the list of steps that was labelled",
    " Give a file with `check --rules FILE`.": "",
    "; --replace overwrites them": "",
    ". If it was trained with another, name that with `steprail model add --separator`": "",
    "Make it again with `steprail model add`": "Add it again in Model > Models",
    "If it is a PRM that answers with + or -, add it again with a --profile.": "",
    ". Put logits through a sigmoid first": "",
}


def in_window_words(message: str) -> str:
    for typed, shown in _IN_THE_WINDOW.items():
        message = message.replace(typed, shown)
    return message
