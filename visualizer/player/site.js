// The static site. Python has worked out every view, and where each control leads; this only looks that up.

import { element } from "./dom.js";
import { unpack } from "./unpack.js";

// A script tag is the one way to read a neighbouring file that also works from file://.
function fetchScript(name) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(element("script"), { src: `views/${name}.js`, onerror: reject });
    script.onload = () => {
      resolve(script.dataset.packed);
      script.remove();
    };
    document.head.append(script);
  }).then((packed) => JSON.parse(unpack(packed)));
}

// The state that is nearest to a link, and what the link adds to its view. Fields come most important first.
function nearest(states, link) {
  const { step, ...given } = Object.fromEntries(new URLSearchParams(link.toLowerCase()));
  const names = Object.keys(states[0].fields).filter((name) => name in given);
  if (!names.length && !step) return [0, {}];
  const asked = { page: "watch", ...given };
  const distance = (name) => (state) => {
    const [held, wanted] = [state.fields[name], asked[name]];
    return held === wanted ? 0 : Math.abs(Number.parseFloat(held) - Number.parseFloat(wanted)) || Infinity;
  };
  // What a link leaves out has its default, so among equals the one with the fewest other parameters wins.
  const unasked = (state) => [...new URLSearchParams(state.view.link).keys()].filter((name) => !(name in asked)).length;
  const keepLeast = (kept, cost) => {
    const least = Math.min(...kept.map(cost));
    return kept.filter((state) => cost(state) === least);
  };
  const [found] = [...["page", ...names].map(distance), unasked].reduce(keepLeast, states);
  const missed = names.filter((name) => distance(name)(found)).map((name) => `${name}=${asked[name]}`);
  const notice = missed.length ? `This site has no view with ${missed.join(" and ")}, so this is the nearest one.` : "";
  return [states.indexOf(found), { notice, ...(step && { step: Number(step) || 0 }) }];
}

export function throughFiles(host, show) {
  const index = fetchScript("index");
  let [at, jumps] = [0, 0];
  const post = async (text) => {
    const [event, states] = [JSON.parse(text), await index];
    const [exit, jumped] = states[at].exits[event.control]?.[event.value] ?? [at, false];
    const [to, extra] = "follow" in event ? nearest(states, event.follow) : [exit, {}];
    const common = { handled: event.number, tab: host.view.tab };
    try {
      const picture = await fetchScript(states[to].picture);
      [at, jumps] = [to, jumps + jumped];
      show({ ...states[to].view, ...picture, ...extra, ...common, jumps });
    } catch {
      show({ ...host.view, ...common, message: "A file of this site did not load. Try again." });
    }
  };
  if (location.search) host.stage.outbox.follow(location.search);
  return post;
}
