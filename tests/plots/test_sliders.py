"""A slider's frames and its still picture show the same table."""

from base64 import b64decode

import numpy as np
import plotly.graph_objects as go

from paperlib.plots.words import describe


def heights(figure):
    return [np.frombuffer(b64decode(trace.y["bdata"]), "<f4").tolist() for trace in figure.data]


def test_each_frame_has_its_own_steps_lines_and_clears_the_others(slider):
    figure = go.Figure(slider.moving())  # Plotly refuses any setting that it does not know
    second = [[1, 4, np.nan, 9], [5]]
    np.testing.assert_equal(heights(figure.frames[0]), [[1, 2, np.nan, 3], [np.nan]])
    np.testing.assert_equal(heights(figure.frames[1]), second)
    np.testing.assert_equal(heights(figure), second)
    assert figure.layout.sliders[0].active == 1


def test_a_frame_leaves_out_what_no_step_changes(slider):
    figure = go.Figure(slider.moving())
    for frame in figure.frames:
        assert [trace.x is None for trace in frame.data] == [True, False]
    places = np.frombuffer(b64decode(figure.data[0].x["bdata"]), "<f4")
    np.testing.assert_equal(places, [1, 2, np.nan, 3])


def test_the_still_is_the_starting_step_and_can_be_described(slider):
    figure = slider.still("Powers")
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), [1, 4, np.nan, 9])
    assert describe(figure).startswith("Powers. n = 2. Bent. A chart of x^n against x.")
