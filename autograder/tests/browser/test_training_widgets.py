from playwright.sync_api import expect


def test_the_rate_moves_the_paths_and_the_loss_is_drawn_in_place(lab):
    lab.open("course/08_training.ipynb")
    lab.run_all(through="valley")
    before = lab.shown("valley")
    assert "diverged" not in lab.text("valley")
    lab.move_slider("valley", steps=3)
    lab.wait_for_change("valley", before)
    expect(lab.output("valley")).to_contain_text("SGD diverged")

    lab.run("adam-first-step", "step", "sorted-or-shuffled", "train")
    expect(lab.output("train").locator("img")).to_have_count(1)
    assert "Compiling" not in lab.text("train")
    assert lab.errors() == {}
