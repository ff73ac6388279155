"""Frames on the canvas, and playing inside the dream."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
# The column in which the pole's tip is brightest, or -1 before the frame has been painted.
TIP = """(canvas) => {
  const side = Math.min(canvas.width, canvas.height);
  const [left, top] = [(canvas.width - side) / 2, (canvas.height - side) / 2];
  const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  pen.drawImage(canvas, 0, 0);
  const { data } = pen.getImageData(left, top + (5.5 * side) / 32, side, 1);
  const reds = data.filter((_, index) => index % 4 === 0);
  return Math.max(...reds) > 200 ? (32 * reds.indexOf(Math.max(...reds))) / side : -1;
}"""


def test_keys_tip_the_dreamed_pole(open_page):
    page = open_page("run=pixels&mode=own-actions&drive=1&step=0")
    dream = page.locator(".panels canvas").nth(1).element_handle()
    page.wait_for_function(f"(canvas) => ({TIP})(canvas) > 14", arg=dream)
    for _ in range(7):
        page.keyboard.press("d")
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", "7")
    page.wait_for_function(f"(canvas) => ({TIP})(canvas) > 0 && ({TIP})(canvas) < 13.5", arg=dream)
