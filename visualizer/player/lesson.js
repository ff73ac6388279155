// A lesson's text. Its prose arrives as HTML that Python made from Markdown, with raw markup turned off.

import { ControlRow } from "./controls.js";
import { definitions, element, meter, showText } from "./dom.js";

const PROSE = ["question", "verdict", "explanation", "exercise"];
const [SMALLEST_TYPE, LARGEST_TYPE] = [0.62, 1.15];

export class LessonPane {
  constructor(send) {
    this.title = element("h1");
    this.prose = Object.fromEntries(PROSE.map((name) => [name, element("div", name)]));
    this.terms = element("dl", "terms");
    [this.answers, this.moves] = [new ControlRow("answers", send), new ControlRow("moves", send)];
    [this.tally, this.votes] = [element("p", "tally"), element("div", "meters votes")];
    this.tally.role = "status";
    const { question, verdict, explanation, exercise } = this.prose;
    const asking = [this.title, question, this.answers.node, this.tally];
    this.text = element("div", "text", ...asking, verdict, this.votes, explanation, exercise, this.terms);
    this.node = element("aside", "lesson", this.text, this.moves.node);
  }

  paint(lesson) {
    this.node.hidden = !lesson;
    if (!lesson) return;
    this.title.innerHTML = lesson.title;
    for (const [name, node] of Object.entries(this.prose)) {
      node.innerHTML = lesson[name];
      node.hidden = !lesson[name] || (name === "question" && Boolean(lesson.verdict));
    }
    this.prose.verdict.style.borderColor = `var(--${lesson.verdict_role})`;
    this.terms.replaceChildren(...definitions(lesson.terms));
    showText(this.tally, lesson.tally);
    this.votes.hidden = !lesson.votes.length;
    this.votes.replaceChildren(...lesson.votes.map(meter));
    this.answers.paint(lesson.answers);
    this.moves.paint(lesson.moves);
  }

  // Type shrinks until the text fits, since a projector cannot be scrolled.
  fit() {
    const { text } = this;
    if (innerWidth <= 900) return text.style.removeProperty("font-size"); // a phone scrolls
    for (let size = LARGEST_TYPE; !this.node.hidden && size > SMALLEST_TYPE; size -= 0.03) {
      text.style.fontSize = `${size}em`;
      if (text.scrollHeight <= text.clientHeight) break;
    }
  }
}
