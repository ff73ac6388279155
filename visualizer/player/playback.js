// The player: panels, transport and the clock. Playback never talks to the server.

import { arrange, element, setText, showText } from "./dom.js";
import { Panel } from "./panel.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2];
const REST_AT_END = 1400; // milliseconds before an episode starts over
const ICONS = {
  first: "M5 5h2v14H5zM19 5v14L8 12z",
  back: "M15.5 5 8.5 12l7 7 1.5-1.5L11.5 12 17 6.5z",
  play: "M8 5v14l11-7z",
  pause: "M7 5h3.5v14H7zM13.5 5H17v14h-3.5z",
  forward: "M8.5 5l7 7-7 7L7 17.5 12.5 12 7 6.5z",
  last: "M17 5h2v14h-2zM5 5v14l11-7z",
};

function setIcon(button, icon, label) {
  button.innerHTML = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[icon]}"/></svg>`;
  button.ariaLabel = button.title = label;
}

export class Playback {
  constructor(onStep, send) {
    Object.assign(this, { onStep, send, step: 0, speed: 0.5, panels: [], player: null });
    this.playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const hop = (by) => () => this.pauseAt(this.step + by);
    this.keys = {
      space: () => this.play(!this.playing),
      left: hop(-1),
      right: hop(1),
      pageup: hop(-1),
      pagedown: hop(1),
      home: () => this.pauseAt(0),
      end: () => this.pauseAt(this.player.steps),
      j: () => this.player.parts_at && this.pauseAt(this.player.parts_at),
      "-": () => this.changeSpeed(-1),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
    };

    const iconButton = (icon, label, key) => {
      const button = element("button", `icon ${icon}`);
      setIcon(button, icon, label);
      button.onclick = this.keys[key];
      return button;
    };
    this.playButton = iconButton("play", "Play", "space");
    this.jump = element("button", "jump", "Where they diverge");
    Object.assign(this.jump, { onclick: this.keys.j, title: "Key: J" });
    this.scrubber = Object.assign(element("input"), { type: "range", min: 0, ariaLabel: "Step" });
    this.scrubber.dataset.scrubber = "yes";
    this.scrubber.oninput = () => this.pauseAt(this.scrubber.valueAsNumber);
    this.speeds = element("select", "", ...SPEEDS.map((speed) => new Option(`${speed}×`, speed)));
    Object.assign(this.speeds, { ariaLabel: "Speed", title: "Keys: - and +", value: this.speed });
    this.speeds.onchange = () => {
      this.speed = Number(this.speeds.value);
    };
    [this.marks, this.timeline] = [element("div", "events"), element("div", "timeline")];
    this.markNames = element("div", "event-names");
    this.count = element("span", "count");
    this.timelineLabel = element("span", "timeline-label");
    this.worlds = element("div", "panels");
    new ResizeObserver(() => this.arrangeGrids()).observe(this.worlds);
    const before = [iconButton("first", "First step", "home"), iconButton("back", "Step back", "left")];
    const after = [iconButton("forward", "Step forward", "right"), iconButton("last", "Last step", "end")];
    const scrub = element("div", "scrub", this.markNames, this.marks, this.scrubber, this.timeline, this.timelineLabel);
    const transport = [...before, this.playButton, ...after, scrub, this.count, this.speeds, this.jump];
    this.node = element("div", "player", this.worlds, element("div", "transport", ...transport));
    this.node.dataset.testid = "player";
  }

  // `cue` is null to carry on, or { step, playing }. With `housed`, the diagram's boxes show the panels.
  load(player, look, cue, housed) {
    const fresh = player?.identity !== this.player?.identity;
    // One that plays only once has stopped by itself, and not because it was paused.
    if (fresh && this.player?.loops === false && this.ranOut) this.playing = true;
    this.player = player;
    this.node.hidden = !player;
    if (!player) return cancelAnimationFrame(this.frame);

    this.node.dataset.still = !player.steps;
    this.shown = (housed ? [] : player.panels).map((panel, index) => {
      this.panels[index] ??= new Panel(this.send);
      this.panels[index].load(player, panel, look);
      return this.panels[index];
    });
    this.worlds.hidden = !this.shown.length;
    this.node.dataset.panels = this.shown.length > 0;
    this.node.dataset.grids = player.panels.some((panel) => panel.grid);
    arrange(this.worlds, this.shown);
    this.arrangeGrids();
    this.scrubber.max = player.steps;
    const worlds =
      (player.tracks.real && player.tracks.imagined) || (player.panels[1]?.images && player.numbers.length);
    const paired = worlds && !player.captions.length;
    this.jump.hidden = !paired;
    this.jump.disabled = !player.parts_at;
    const mark = ([step, text, role]) => {
      const style = `left: ${(100 * step) / player.steps}%; background: var(--${role})`;
      return Object.assign(element("span"), { style, title: `${text}: step ${step}` });
    };
    const action = ([level, forced], step) => {
      const [style, title] = [`width: ${100 / player.steps}%; --level: ${level}`, `Flip the action at step ${step}`];
      return Object.assign(element("span", forced ? "forced" : ""), {
        style,
        title,
        onclick: () => this.send("flip", step),
      });
    };
    // Each name ends above its mark. In a row they cannot overlap, however close the marks are.
    const inOrder = [...player.marks].sort(([one], [other]) => one - other);
    const name = ([step, text, role], index) => {
      const share = (100 * (step - (inOrder[index - 1]?.[0] ?? 0))) / player.steps;
      return Object.assign(element("span", "", text), { style: `flex-basis: ${share}%; color: var(--${role}-text)` });
    };
    this.marks.replaceChildren(...player.marks.map(mark));
    this.markNames.replaceChildren(...inOrder.map(name));
    this.markNames.hidden = !paired && !player.marks.length;
    this.timeline.replaceChildren(...player.timeline.map(action));
    this.timeline.hidden = !player.timeline.length;
    showText(this.timelineLabel, player.timeline_label);

    if (cue) this.playing = cue.playing;
    this.show(cue ? cue.step : fresh && this.playing ? 0 : this.step);
    this.play(this.playing, false);
  }

  // Two grids go one above the other, if that makes their cells larger.
  arrangeGrids() {
    const { rows, columns } = this.player?.panels[0]?.grid ?? {};
    const { clientWidth: width, clientHeight: height } = this.worlds;
    const margins = 5 * Number.parseFloat(getComputedStyle(this.worlds).fontSize);
    const side = (across, down) => Math.min(width / across / columns, (height / down - margins) / rows);
    this.worlds.dataset.stacked = Boolean(this.player?.panels[1]?.grid) && side(1, 2) > 1.05 * side(2, 1);
    this.worlds.style.setProperty("--tallness", rows / columns || 1);
  }

  show(step) {
    this.step = Math.max(0, Math.min(step, this.player.steps));
    this.node.dataset.step = this.scrubber.value = this.step;
    setText(this.count, this.player.captions[this.step] ?? `step ${this.step} of ${this.player.steps}`);
    for (const panel of this.shown) panel.draw(this.step);
    this.onStep();
  }

  pauseAt(step) {
    if (this.playing) this.play(false);
    this.show(step);
  }

  changeSpeed(by) {
    this.speed = this.speeds.value = SPEEDS[SPEEDS.indexOf(this.speed) + by] ?? this.speed;
  }

  play(playing, rewind = true) {
    Object.assign(this, { playing, ranOut: this.ranOut && !playing });
    this.node.dataset.playing = playing;
    setIcon(this.playButton, playing ? "pause" : "play", playing ? "Pause" : "Play");
    cancelAnimationFrame(this.frame);
    if (playing && rewind && this.step === this.player.steps) this.show(0);
    this.onStep();
    let [before, owed] = [null, 0];
    const tick = (now) => {
      this.frame = requestAnimationFrame(tick);
      owed += Math.min(now - (before ?? now), 100); // a hidden tab does not catch up
      before = now;
      const each = 1000 / (this.player.steps_per_second * this.speed);
      if (this.step < this.player.steps) {
        if (owed >= each) this.show(this.step + Math.floor(owed / each));
        owed %= each;
      } else if (!this.player.loops) {
        this.play(false);
        this.ranOut = true;
      } else if (owed > REST_AT_END) {
        owed = 0;
        this.show(0);
      }
    };
    if (playing && this.player.steps) this.frame = requestAnimationFrame(tick);
  }
}
