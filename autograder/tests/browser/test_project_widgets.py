from playwright.sync_api import expect


def test_the_slider_changes_the_context_and_the_writing(lab):
    lab.open("course/15_project.ipynb")
    lab.run("setup", "corpus", "window", "counting", "explorer")
    before = lab.shown("explorer")
    lab.move_slider("explorer")
    lab.wait_for_change("explorer", before)

    bigram = lab.text("counting").split()[-1]
    expect(lab.output("explorer")).to_contain_text(f"{bigram} on the held-out text")
