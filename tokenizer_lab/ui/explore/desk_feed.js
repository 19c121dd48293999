// Brings the desk its frames. It is drawn in a fragment, so asking for more redraws nothing else.

const POLL_MS = 250;

// Streamlit could merge a poll with a move that is on its way, so no poll is sent during a move.
// The move itself redraws the feed, which then polls again.
const isDeskAtRest = () => document.querySelector(".desk:not([aria-busy=true])");

export default function ({ data, setStateValue, setTriggerValue }) {
  clearTimeout(window.deskFeed?.timer);
  window.deskFeed = {
    ...data,
    timer: data.isBusy && setTimeout(() => isDeskAtRest() && setTriggerValue("poll", true), POLL_MS),
    ask(id) {
      if (id !== data.hand) setStateValue("hand", id);
    },
  };
  window.onDeskFeed?.();
}
