"""Colours, figures and panels that checks, lessons and the learner's pages share."""
