from playwright.sync_api import expect


def test_more_steps_trace_the_python_loop_more_often(lab):
    lab.open("course/10_loops.ipynb")
    lab.run("setup", "explorer")
    widget = lab.output("explorer")
    expect(widget).to_contain_text("step traced 8 times")
    lab.move_slider("explorer")
    expect(widget).to_contain_text("step traced 16 times")
    expect(widget).to_contain_text("step traced once")
