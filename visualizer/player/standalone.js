// The stage outside the app, as an element. Any number can share a page, since each keeps its styles to itself.

import { element } from "./dom.js";
import { Stage } from "./stage.js";
import { unpack } from "./unpack.js";

async function loadVega(packed) {
  if (window.vegaEmbed) return;
  await import(URL.createObjectURL(new Blob([unpack(packed)], { type: "text/javascript" })));
}

// A notebook's widget passes these on to Python and back. With no widget, nothing answers and the picture just plays.
export function throughWidget(host, show, signal) {
  const { channel } = host.dataset;
  const post = (event) => window.dispatchEvent(new CustomEvent(`${channel} event`, { detail: event }));
  window.addEventListener(`${channel} view`, ({ detail }) => show(JSON.parse(detail)), { signal });
  post("");
  return post;
}

// `connect(host, show, signal)` returns the function that takes the stage's events.
export function defineView(tag, css, vega, connect) {
  if (customElements.get(tag)) return;
  let charts;
  class View extends HTMLElement {
    static observedAttributes = ["data-view"];

    attributeChangedCallback(_name, _before, packed) {
      if (!this.answered) this.show(JSON.parse(unpack(packed)));
    }

    connectedCallback() {
      if (this.view) this.show(this.view);
    }

    async show(view) {
      this.view = view;
      if (this.stage || !this.isConnected) return this.stage?.receive(view);
      const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
      root.replaceChildren(element("style", "", `:host { display: block; } ${css}`));
      const alone = this.parentElement === document.body && document.querySelectorAll(tag).length === 1;
      this.stage = new Stage(root, alone ? "page" : "embedded");
      this.stage.receive(view);
      const onAnswer = (answer) => {
        this.answered = true;
        this.show(answer);
      };
      const post = connect(this, onAnswer, this.stage.listening.signal);
      this.stage.outbox.post = (_, event) => post(event);
      this.stage.outbox.flush();
      charts ??= new Promise(requestAnimationFrame).then(() => loadVega(vega)); // the picture comes first
      await charts;
      this.stage?.paint(this.stage.view);
    }

    disconnectedCallback() {
      this.stage?.close();
      this.stage = null;
    }
  }
  customElements.define(tag, View);
}
