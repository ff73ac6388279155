// The whole screen. Python describes a view; this paints it and reports what the learner does.

import { AddressBar } from "./address.js";
import { InvitationPane, NewsListener, takeSecret } from "./classroom.js";
import { paintCode } from "./code.js";
import { ControlRow } from "./controls.js";
import { definitions, element, meter, paintTable, showText } from "./dom.js";
import { Help } from "./help.js";
import { keyName, valueForKey } from "./keys.js";
import { LessonPane } from "./lesson.js";
import { readLook } from "./look.js";
import { LoopDiagram } from "./loop.js";
import { Outbox } from "./outbox.js";
import { Playback } from "./playback.js";
import { Plots } from "./plots.js";
import { Terms } from "./terms.js";

const LINES = ["badge", "parts", "message", "notice", "status"]; // a view's texts that are shown as they are
const MOST_TYPED_AHEAD = 12;
const NARROW = 900; // pixels, up to which everything is in one column
const NARROW_EMBEDDED = 618; // the type is smaller there
const REPORT_PAUSE_AFTER = 300; // milliseconds
const AUTOPLAY_PAUSE = 1800; // milliseconds on a phase
const AUTOPLAY_LONGEST = 4000; // on one with an episode to play

export class Stage {
  // `home` is "app", "page" for a file that it fills, or "embedded" among other things.
  constructor(parent, home) {
    Object.assign(this, { home, typedAhead: [] });
    this.outbox = new Outbox(() => this.playback.step);
    const send = (...event) => this.outbox.send(...event);
    const onChartClick = (plot, point) => {
      if (plot.cursor === "step") this.playback.pauseAt(Math.round(point[0]));
      else if (plot.click) send(plot.click, point);
    };
    this.playback = new Playback(() => this.followStep(), send);
    this.terms = new Terms();
    [this.plots, this.curve] = ["plots", "curve"].map((name) => new Plots(name, onChartClick, this.terms));
    [this.diagram, this.lesson, this.help] = [new LoopDiagram(this.terms), new LessonPane(send), new Help()];
    [this.pages, this.menu] = [new ControlRow("pages", send), new ControlRow("menu", send)];
    this.rows = [0, 1, 2].map(() => new ControlRow("toolbar", send));
    this.lines = Object.fromEntries(LINES.map((name) => [name, element("p", name)]));
    const { badge, parts, message, notice, status } = this.lines;
    [this.intro, this.sentence] = [element("p", "intro"), element("p", "sentence")];
    [this.table, this.meters, this.counts] = [element("table"), element("div", "meters"), element("dl", "counts")];
    [this.caveats, this.code] = [element("p", "caveats"), element("div", "code")];
    [this.addressBar, this.invitation] = [new AddressBar(), new InvitationPane()];
    this.news = new NewsListener(() => this.outbox.idle && !this.view.dialog && this.outbox.send("", null));
    const teacher = home === "app" && takeSecret();
    if (teacher) this.outbox.waiting.push({ teacher });
    [message.role, status.role] = ["alert", "status"];
    this.details = element("div", "details");
    this.side = element("div", "side", this.table, this.meters, this.details);
    this.side.tabIndex = this.code.tabIndex = 0; // so that the keyboard can scroll them
    const ask = Object.assign(element("button", "ask", "?"), { ariaLabel: "Help", title: "Notes and keys" });
    ask.onclick = () => this.press("?");
    const brand = element("span", "brand", "Dream", element("b", "", "pole"));
    const top = element("header", "top", brand, this.pages.node, status, this.menu.node, ask);
    const toolbars = element("div", "toolbars", ...this.rows.map((row) => row.node));
    const picture = [this.diagram.node, this.playback.node, element("div", "words", this.sentence, this.caveats)];
    const details = [this.code, this.plots.node, this.side, this.counts, this.curve.node];
    const main = element("div", "view", toolbars, ...picture, ...details);
    const body = element("div", "body", this.lesson.node, main, this.invitation.node);
    const above = [top, badge, parts, message, notice, this.intro];
    this.node = element("div", "stage", ...above, body, this.terms.node, this.help.node);
    this.node.dataset.testid = "stage";
    this.window = element("div", "window", element("div"), this.node);
    this.window.dataset.home = home;
    parent.append(this.window);
    // The empty first child has the window's width, and no height for a repaint to change.
    new ResizeObserver(() => this.window.isConnected && this.refit()).observe(this.window.firstChild);

    this.listening = new AbortController();
    const listen = (target, type, handler) => target.addEventListener(type, handler, { signal: this.listening.signal });
    const embedded = home === "embedded"; // then it hears keys only while it has the focus
    const release = (control) => control && (embedded ? this.node.focus({ preventScroll: true }) : control.blur());
    if (embedded) this.node.tabIndex = 0;
    listen(embedded ? this.node : document, "keydown", (event) => {
      this.tabbed ||= event.key === "Tab";
      const name = keyName(event, this.tabbed);
      // A download takes the focus out of a dialog, and then Streamlit no longer hears its Escape.
      if (name === "escape" && this.view.dialog) document.querySelector("[role=dialog] [aria-label=Close]")?.click();
      if (!name || this.view.dialog) return;
      // A closed menu would take any key as a choice, even one that we have no use for.
      const inMenu = event.composedPath()[0].tagName === "SELECT" && !["tab", "escape", "enter"].includes(name);
      if (this.press(name) || (inMenu && !/^f\d+$/.test(name))) event.preventDefault();
    });
    listen(window, "popstate", () => {
      const pasted = home === "app" && takeSecret();
      if (this.view.link) this.outbox.follow(this.addressBar.moved());
      if (pasted) this.outbox.waiting.push({ teacher: pasted });
    });
    // After a click the keys should drive the player again, not the control that was clicked.
    listen(this.node, "pointerdown", (event) => {
      this.tabbed = false;
      this.terms.press(event.target);
    });
    listen(this.node, "click", (event) => event.detail && release(event.target.closest("button, input")));
    listen(this.node, "change", (event) => !this.tabbed && release(event.target));
    listen(window, "resize", () => this.refit());
    listen(this.node, "transitionend", (event) => event.target === this.node && this.refit()); // the theme has changed
  }

  get controls() {
    const { menu, lesson, toolbars } = this.view;
    return [menu, lesson?.moves ?? [], lesson?.answers ?? [], ...toolbars].flat();
  }

  press(name) {
    if (name === "?") {
      this.help.toggle(this.view, this.controls);
      return true;
    }
    if (this.help.open) return false;
    // A key is meant for the view that is on its way, which may have other controls.
    if (this.outbox.inUse) {
      if (this.typedAhead.length < MOST_TYPED_AHEAD) this.typedAhead.push(name); // a held key must not run on for long
      return name !== "tab" && !/^f\d+$/.test(name);
    }
    const control = this.controls.find((candidate) => candidate.keys.includes(name));
    if (control) this.outbox.send(control.id, valueForKey(control, name));
    else if (this.view.player && this.playback.keys[name]) this.playback.keys[name]();
    else return false;
    return true;
  }

  // The layout follows the stage's own width, and container queries need Safari 16.
  measure() {
    const width = this.window.clientWidth;
    this.window.style.setProperty("--width", `${width}px`);
    this.window.classList.toggle("narrow", width <= (this.home === "embedded" ? NARROW_EMBEDDED : NARROW));
    return readLook(this.node, this.view.colours, this.home);
  }

  refit() {
    const { em, ink } = this.measure();
    if (em !== this.look.em || ink !== this.look.ink) this.paint(this.view);
    else this.lesson.fit();
  }

  receive(view) {
    if (this.view && view.tab !== this.outbox.tab) {
      this.awaited = this.outbox.number + 1;
      this.outbox.restart(view.tab, this.addressBar.address);
    }
    this.outbox.tab = view.tab;
    if (view.handled < this.awaited) return; // it is where this tab first opened, not where we are
    this.paint(view);
  }

  paint(view) {
    const previous = this.view;
    this.view = view;
    this.outbox.acknowledge(view.handled);
    Object.assign(this.node.dataset, {
      layout: view.layout,
      present: Boolean(view.present),
      lesson: view.lesson ? (view.lesson.verdict ? "answer" : "question") : "none",
      code: view.code.length > 0,
      simple: view.caption.length > 0,
      frames: Boolean(view.player?.panels[0]?.images),
      tree: view.layout === "grid" && Boolean(view.player?.panels[1]?.chart),
    });
    this.look = this.measure();

    const settled = this.outbox.idle;
    this.pages.paint(view.menu.slice(0, 1));
    this.menu.paint(view.menu.slice(1));
    for (const [index, row] of this.rows.entries()) row.paint(view.toolbars[index] ?? [], settled);
    for (const name of LINES) showText(this.lines[name], view[name]);
    this.invitation.paint(view.invitation);
    if (JSON.stringify(view.terms) !== JSON.stringify(previous?.terms)) this.terms.load(view.terms);
    this.paintIntro(view.caption);
    this.terms.show(this.caveats, view.caveats.join(" "));
    this.lesson.paint(view.lesson);
    this.diagram.paint(view, this.look);
    this.table.hidden = !view.table && !view.player?.numbers.length;
    this.side.hidden = this.table.hidden && !view.meters.length && !view.player?.details.length;
    if (view.table) paintTable(this.table, ...view.table, (cell, text) => this.terms.set(cell, text));
    this.meters.replaceChildren(...view.meters.map(meter));
    this.counts.hidden = !view.counts.length;
    this.counts.replaceChildren(...definitions(view.counts));
    this.plots.load(view.plots, this.look);
    this.curve.load(view.curve ? [view.curve] : [], this.look);
    Object.assign(this.node.dataset, { side: !this.side.hidden, plots: this.plots.node.dataset.count });
    this.playback.load(view.player, this.look, this.cueFor(view, previous), Boolean(view.diagram));
    this.paintSentence(view);
    this.lesson.fit();
    for (const holder of [this.plots, this.curve]) holder.draw();
    this.followStep();

    this.schedule(view, previous);
    this.node.dataset.handled = view.handled;
    this.outbox.flush();
    for (const name of this.typedAhead.splice(0)) if (!view.dialog) this.press(name);
  }

  // It keeps the height of a player's longest sentence, so that the picture does not jump as that changes.
  paintSentence({ player, sentence }) {
    const longest = player?.sentences.reduce((one, other) => (other.length > one.length ? other : one), "");
    this.sentence.style.minHeight = "";
    this.terms.show(this.sentence, longest || sentence);
    if (longest) this.sentence.style.minHeight = `${this.sentence.offsetHeight}px`;
  }

  paintIntro(spans) {
    const coloured = (text, role) => Object.assign(element("b", "", text), { style: `color: var(--${role}-text)` });
    this.intro.hidden = !spans.length;
    this.intro.replaceChildren(
      ...spans.flatMap(([text, role]) => (role ? coloured(text, role) : this.terms.marked(text))),
    );
  }

  cueFor(view, previous) {
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const cued = [view.player?.identity, view.step, view.resume, this.outbox.uses].join();
    const repeated = cued === this.cued;
    this.cued = cued;
    if (repeated || !view.player) return null;
    if (view.step != null) return { step: view.step, playing: view.resume };
    const arriving = view.layout !== previous?.layout || !previous.player;
    const telling = view.player.loops ? Math.max(view.player.plots.length - 1, 0) : view.player.steps;
    return arriving ? { step: calm ? (view.player.parts_at ?? telling) : 0, playing: !calm } : null;
  }

  // Ask again while something trains, and step on while autoplay is on.
  schedule(view, previous) {
    const refresh = () => this.outbox.idle && this.outbox.send("", null);
    this.news.listen(view.news);
    clearTimeout(this.refreshTimer);
    if (view.refresh && !view.dialog) this.refreshTimer = setTimeout(refresh, 1000 * view.refresh);
    if (view.advance && previous?.advance && view.link === previous.link && this.advanceTimer && !view.dialog) return;
    clearTimeout(this.advanceTimer);
    this.advanceTimer = null;
    if (!view.advance || view.dialog) return;
    const seconds = view.player ? view.player.steps / (view.player.steps_per_second * this.playback.speed) : 0;
    const wait = Math.min(Math.max(1000 * seconds + 600, AUTOPLAY_PAUSE), AUTOPLAY_LONGEST);
    this.advanceTimer = setTimeout(() => {
      this.advanceTimer = null;
      this.outbox.send(view.advance, null);
    }, wait);
  }

  followStep() {
    const { player, link } = this.view;
    const { step, playing } = this.playback;
    const at = (list) => list?.[Math.min(step, list.length - 1)];
    if (player?.sentences.length) this.terms.show(this.sentence, at(player.sentences));
    if (player?.numbers.length) {
      const [first, ...headings] = player.header;
      paintTable(this.table, [at(player.titles) ?? first, ...headings], at(player.numbers));
    }
    this.details.replaceChildren(...(at(player?.details) ?? []).map((line) => element("p", "", line)));
    const [from, later] = this.view.later_code ?? [];
    paintCode(this.code, later && step >= from ? later : this.view.code);
    this.plots.point(step, player?.plots);
    this.diagram.show(player ? step : 0);
    if (this.view.leading && player) this.reportPause(playing ? null : step);
    const paused = player?.steps && !playing ? `&step=${step}` : "";
    if (link) this.addressBar.show(`?${link.replace(/&step=\d*/, "")}${paused}`, this.view.jumps);
  }

  // Students who follow the teacher pause where the teacher does.
  reportPause(step) {
    const state = step === null ? null : [this.view.player.identity, step].join();
    if (state === (this.paused ?? null)) return;
    this.paused = state;
    clearTimeout(this.pauseTimer);
    this.pauseTimer = setTimeout(() => this.outbox.send("", this.playback.playing), REPORT_PAUSE_AFTER);
  }

  close() {
    this.news.listen({});
    this.listening.abort();
    cancelAnimationFrame(this.playback.frame);
    for (const timer of [this.refreshTimer, this.advanceTimer, this.pauseTimer, this.outbox.resend])
      clearTimeout(timer);
    this.window.remove();
  }
}

const stages = new WeakMap();

export default function paintStage({ parentElement, data, setStateValue }) {
  if (!stages.has(parentElement)) stages.set(parentElement, new Stage(parentElement, "app"));
  const stage = stages.get(parentElement);
  stage.outbox.post = setStateValue;
  stage.receive(JSON.parse(new TextDecoder().decode(data)));
  return () => {
    stage.close();
    stages.delete(parentElement);
  };
}
