// Joins a picture in a notebook's output to the session in its kernel.

export default {
  render({ model, el }) {
    const channel = model.get("channel");
    const listening = new AbortController();
    window.addEventListener(`${channel} event`, ({ detail }) => model.send({ event: detail }), listening);
    const receive = ({ picture }, [view]) => {
      if (picture) el.replaceChildren(document.createRange().createContextualFragment(picture));
      else window.dispatchEvent(new CustomEvent(`${channel} view`, { detail: new TextDecoder().decode(view) }));
    };
    model.on("msg:custom", receive);
    // Inside a box of other widgets there is no picture yet.
    model.send({ event: "", needs_picture: !document.querySelector(`[data-channel="${channel}"]`) });
    return () => {
      listening.abort();
      model.off("msg:custom", receive);
    };
  },
};
