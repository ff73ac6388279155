// The address bar is a link to the picture, and Back and Forward move through the jumps.

export class AddressBar {
  show(address, jumps) {
    const jumped = jumps > (this.jumps ?? jumps) && address !== this.address;
    this.jumps = jumps;
    if (jumped) {
      this.write();
      history.pushState(history.state, "", address);
    }
    if (address === this.address) return;
    this.address = address;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), 120); // browsers limit how often it may change
  }

  write() {
    clearTimeout(this.timer);
    if (this.address) history.replaceState(history.state, "", this.address);
  }

  // Back or Forward has changed it, so what was about to be written belongs to another entry.
  moved() {
    clearTimeout(this.timer);
    return location.search;
  }
}
