"""Drawing on the maze, with a real pointer."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def centre(page, panel, row, column):
    box = page.locator(".panels canvas").nth(panel).bounding_box()
    side = min(box["width"] // 9, box["height"] // 6)
    return box["x"] + box["width"] / 2 + (column - 4) * side, box["y"] + box["height"] / 2 + (row - 2.5) * side


def test_a_stroke_forks_the_run_and_a_click_shows_a_cells_update(open_page):
    page = open_page("run=maze&moment=20", reduced_motion="reduce")
    page.mouse.click(*centre(page, 1, 1, 8))
    expect(page.locator(".details")).to_contain_text("from (1, 8)Q ← Q")
    page.mouse.move(*centre(page, 0, 2, 4))
    page.mouse.down()
    page.mouse.move(*centre(page, 0, 4, 4))  # in one jump, past a cell
    page.mouse.up()
    expect(page.locator(".sentence")).to_contain_text("In reality it gets stuck")
    page.wait_for_url("**/*walls_2=148,walls_3=20,walls_4=48*")
    page.go_back()
    expect(page.locator(".sentence")).to_contain_text("just as its model predicts")


def test_a_move_plays_once_and_lights_the_planning_code(open_page):
    page = open_page("page=train&run=maze-random&moment=2&move=1&code=1&step=1")
    expect(page.locator(".code .lit", has_text="self.remember")).to_have_count(1)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".count")).to_contain_text("move 2 of")
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", "7")
    expect(page.get_by_test_id("player")).to_have_attribute("data-playing", "false")
    expect(page.locator(".code .lit", has_text="self.plan(")).to_have_count(1)
