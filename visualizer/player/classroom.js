// A classroom's part of the page: the address to join, and hearing that something has changed.

import { element, setText } from "./dom.js";

const ASK_EVERY = 500; // milliseconds

// The teacher's link ends in its secret, which no request carries. It leaves the address bar before anything is painted.
export function takeSecret() {
  const [, secret] = location.hash.match(/^#teacher=(.*)$/i) ?? [];
  if (secret) history.replaceState(history.state, "", location.pathname + location.search);
  return secret;
}

export class InvitationPane {
  constructor() {
    [this.picture, this.address] = [element("img"), element("p")];
    this.picture.alt = "QR code of the address to join";
    this.node = element("aside", "invitation", element("h3", "", "Join in"), this.picture, this.address);
    this.node.title = "Click to enlarge";
    this.node.onclick = () => this.node.classList.toggle("large");
  }

  paint(invitation) {
    this.node.hidden = !invitation;
    if (!invitation) return;
    const [address, picture] = invitation;
    setText(this.address, address.replace(/^http:\/\/|\/$/g, ""));
    if (this.picture.src !== picture) this.picture.src = picture;
  }
}

export class NewsListener {
  constructor(onNews) {
    this.onNews = onNews;
  }

  // `known` is what the view on the screen was made from.
  listen(known) {
    clearTimeout(this.timer);
    this.known = known;
    if (Object.keys(known).length) this.timer = setTimeout(() => this.ask(known), ASK_EVERY);
  }

  async ask(known) {
    const now = await fetch(location.pathname.replace(/\/?$/, "/news"))
      .then((answer) => answer.json())
      .catch(() => known); // the server may be restarting
    if (known !== this.known) return;
    if (Object.keys(known).some((subject) => now[subject] !== known[subject])) this.onNews();
    this.listen(known);
  }
}
