// The static site. Python has worked out every view, and where each control leads; this only looks that up.

import { element } from "./dom.js";
import { unpack } from "./standalone.js";

// A script tag is the one way to read a neighbouring file that also works from file://.
function fetchScript(name) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(element("script"), { src: `views/${name}.js`, onerror: reject });
    script.onload = () => {
      resolve(unpack(script.dataset.packed).then(JSON.parse));
      script.remove();
    };
    document.head.append(script);
  });
}

export function throughFiles(host, show) {
  const index = fetchScript("index");
  let [at, jumps] = [0, 0];
  const post = async (text) => {
    const [event, states] = [JSON.parse(text), await index];
    const asked = new URLSearchParams(event.follow ?? "");
    const step = asked.has("step") ? { step: Number(asked.get("step")) || 0 } : {};
    const link = event.follow?.replace(/^\?|&step=\d*/g, "");
    const linked = states.findIndex((state) => state.view.link === link);
    const [to, jumped] =
      "follow" in event
        ? [Math.max(linked, 0), false]
        : (states[at].exits[event.control]?.[event.value] ?? [at, false]);
    const common = { handled: event.number, tab: host.view.tab };
    try {
      const picture = await fetchScript(states[to].picture);
      [at, jumps] = [to, jumps + jumped];
      show({ ...states[to].view, ...picture, ...step, ...common, jumps });
    } catch {
      show({ ...host.view, ...common, message: "A file of this site did not load. Try again." });
    }
  };
  if (location.search) host.stage.outbox.follow(location.search);
  return post;
}
