// Events for Python, one at a time and in order. Streamlit would merge two that arrive together.

const RESEND_AFTER = 4000; // milliseconds; the connection may have dropped

export class Outbox {
  constructor(currentStep) {
    Object.assign(this, { currentStep, waiting: [], sent: null, number: Date.now(), uses: 0, post: null, tab: null });
  }

  get idle() {
    return !this.sent && !this.waiting.length;
  }

  // Whether something that a person did is unanswered. Asking for progress does not count.
  get inUse() {
    return [this.sent?.event, ...this.waiting].some((event) => event && event.control !== "");
  }

  send(control, value, replaces = false) {
    if (replaces && this.waiting.at(-1)?.control === control) this.waiting.pop();
    if (this.waiting.length < 12) this.waiting.push({ control, value });
    this.flush();
  }

  follow(address) {
    this.waiting = [{ follow: address }];
    this.flush();
  }

  // A new server knows neither where we were, nor what we last asked of the old one.
  restart(tab, address) {
    clearInterval(this.resend);
    const unanswered = this.sent ? [this.sent.event] : [];
    Object.assign(this, { tab, sent: null, waiting: [{ follow: address }, ...unanswered, ...this.waiting] });
    this.flush();
  }

  acknowledge(number) {
    if (this.sent?.number !== number) return;
    clearInterval(this.resend);
    this.sent = null;
  }

  flush() {
    if (this.sent || !this.waiting.length || !this.post) return;
    const event = this.waiting.shift();
    this.sent = { number: ++this.number, event };
    if (event.control !== "") this.uses += 1;
    const text = JSON.stringify({ ...event, number: this.number, tab: this.tab, step: this.currentStep() });
    let padding = ""; // Streamlit ignores a value that has not changed
    this.post("event", text);
    this.resend = setInterval(() => {
      padding = padding ? "" : " ";
      this.post("event", text + padding);
    }, RESEND_AFTER);
  }
}
