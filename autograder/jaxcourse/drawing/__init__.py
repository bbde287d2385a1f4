"""Colours, figures and panels that checks, lessons and the learner's pages share."""

from jaxcourse.drawing.page import keep_widgets_calm

keep_widgets_calm()
