"""The removed uploads and tokenizers, to download or to delete for good."""

import io
import zipfile
from functools import partial

import streamlit as st

from tokenizer_lab.errors import listing
from tokenizer_lab.limits import readable_size
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.workspace.removed import OLD_DAYS, Item


def draw(session: Session) -> None:
    workspace = session.lab.workspace
    if session.read_only or not (items := workspace.removed.items()):
        return
    size = readable_size(sum(item.size_bytes for item in items))
    with st.expander(f"Removed uploads and tokenizers: {len(items)}, with {size}", key="removed"):
        st.caption("They are kept until you clear them. After that, Undo can't bring them back.")
        by_label = {f"{number}. {_described(item)}": item for number, item in enumerate(items, 1)}
        with widgets.row():
            item = by_label[st.selectbox("Removed", list(by_label), **widgets.UNLABELLED)]
            downloads.button("Download it", partial(_as_file, item), "removed")
        with widgets.row():
            is_old = any(item.days >= OLD_DAYS for item in items)
            if st.button(f"Clear those older than {OLD_DAYS} days", disabled=not is_old):
                widgets.run_action(
                    partial(workspace.clear_removed, OLD_DAYS), "Cleared the old ones."
                )
            with st.popover("Clear all"):
                if st.button(f"Delete {size} for good", type="primary"):
                    widgets.run_action(workspace.clear_removed, "Cleared them all.")


def _described(item: Item) -> str:
    is_upload = item.folder.parent.name == "corpora"
    what = listing((path.name for path in item.files), 2) if is_upload else "A tokenizer"
    when = {0: "today", 1: "a day ago"}.get(item.days, f"{item.days} days ago")
    return f"{what}, {readable_size(item.size_bytes)}, removed {when}"


def _as_file(item: Item) -> downloads.File:
    if len(item.files) == 1:
        return item.files[0].name, item.files[0].read_bytes()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in item.files:
            archive.write(path, path.relative_to(item.folder))
    return f"{item.folder.name}.zip", buffer.getvalue()
