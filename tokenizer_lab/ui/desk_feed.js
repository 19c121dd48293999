// Brings the desk its frames. It is drawn in a fragment, so asking for more redraws nothing else.

const POLL_MS = 250;

export default function ({ data, setStateValue, setTriggerValue }) {
  clearTimeout(window.deskFeed?.timer);
  window.deskFeed = {
    ...data,
    timer: data.isBusy && setTimeout(() => document.querySelector(".desk") && setTriggerValue("poll", true), POLL_MS),
    ask(id) {
      if (id !== data.hand) setStateValue("hand", id);
    },
  };
  window.onDeskFeed?.();
}
