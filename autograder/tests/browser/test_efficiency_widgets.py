from playwright.sync_api import expect


def test_a_checkpoint_changes_the_memory_and_the_arithmetic(lab):
    lab.open("course/12_efficiency.ipynb")
    lab.run("setup", "analysis-run", "flops-run", "explorer")
    widget = lab.output("explorer")
    expect(widget).to_contain_text("100% of the arithmetic")
    lab.move_slider("explorer")
    expect(widget).to_contain_text("1 of 8 layers checkpointed")
    expect(widget).not_to_contain_text("100% of the arithmetic")
