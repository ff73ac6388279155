// Events for Python, one at a time and in order. Streamlit would merge two that arrive together.

const RESEND_AFTER = 4000; // milliseconds; the connection may have dropped

export class Outbox {
  constructor(currentStep) {
    Object.assign(this, { currentStep, waiting: [], sent: null, number: Date.now(), uses: 0, post: null });
  }

  get idle() {
    return !this.sent && !this.waiting.length;
  }

  // `value` may be a function, for a value that depends on the answers to earlier events.
  send(control, value, replaces = false) {
    if (replaces && this.waiting.at(-1)?.[0] === control) this.waiting.pop();
    if (this.waiting.length < 12) this.waiting.push([control, value]); // a held key must not run on for long
    this.flush();
  }

  acknowledge(number) {
    if (this.sent !== number) return;
    clearInterval(this.resend);
    this.sent = null;
  }

  flush() {
    if (this.sent || !this.waiting.length || !this.post) return;
    const [control, value] = this.waiting.shift();
    this.sent = ++this.number;
    if (control) this.uses += 1;
    const event = JSON.stringify([
      this.sent,
      control,
      typeof value === "function" ? value() : value,
      this.currentStep(),
    ]);
    let padding = ""; // Streamlit ignores a value that has not changed
    this.post("event", event);
    this.resend = setInterval(() => {
      padding = padding ? "" : " ";
      this.post("event", event + padding);
    }, RESEND_AFTER);
  }
}
