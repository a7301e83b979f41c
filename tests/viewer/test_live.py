import numpy as np
import pytest

from napari_mural.errors import MuralError
from napari_mural.tiling import Operation
from napari_mural.viewer import cache, workers
from napari_mural.viewer.demand import View, centre_first, visible_window
from napari_mural.viewer.live import PREVIEW, live_of
from napari_mural.viewer.runs import StageRun

WHOLE = np.s_[0:2101, 0:2250]


@pytest.fixture(autouse=True)
def own_folder_and_two_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_MURAL_CACHE", str(tmp_path))
    monkeypatch.setattr(workers, "_THREADS", 2)


def look_at(viewer, row, column):
    viewer.scene.camera.center, viewer.scene.camera.zoom = (row, column), 8


def done(result):
    missing = result.missing(WHOLE)
    return {(tile[0].start, tile[1].start) for tile in result.tiles() if tile not in missing}


def test_ordinary_photograph_is_computed_whole_and_once(viewer_model, start, toy, photo):
    run = start(toy.Blur(), viewer_model.add_image(photo))
    look_at(viewer_model, 100, 100)
    assert live_of(viewer_model).wait(20)
    np.asarray(run.layers[0].data)
    assert len(done(run.result)) == len(toy.calls) == 9
    assert not run.result.previews


def test_wall_is_computed_only_where_one_looks(viewer_model, start, toy, photo, as_a_wall):
    run = start(toy.Blur(), viewer_model.add_image(photo))
    for place in [(100, 100), (1500, 1500), (100, 100)]:
        look_at(viewer_model, *place)
        assert live_of(viewer_model).wait(20)
    assert done(run.result) == {(0, 0), (1024, 1024)}
    assert len(toy.calls) == 2


def test_centre_of_the_view_comes_first(viewer_model, start, toy, photo):
    run = start(toy.Blur(), viewer_model.add_image(photo))
    jobs = list(centre_first([View(run.result, np.s_[900:2101, 900:2250], 0)]))
    assert [jobs[0].key, jobs[-1].key] == [(1024, 1024), (0, 0)]


def test_view_follows_the_placement_of_the_layer(viewer_model, photo):
    layer = viewer_model.add_image(photo, scale=(2, 2), translate=(1000, 0))
    viewer_model.canvas.size = (200, 400)
    viewer_model.scene.camera.center, viewer_model.scene.camera.zoom = (1999, 999), 1
    assert visible_window(viewer_model, layer) == np.s_[450:550, 400:600]


def test_panning_drops_work_that_has_not_begun(viewer_model, start, toy, photo, as_a_wall):
    run, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    toy.gate.clear()
    look_at(viewer_model, 1024, 1024)
    live.tick()
    look_at(viewer_model, 2110, 2200)
    live.tick()
    toy.gate.set()
    assert live.wait(20)
    assert (2048, 2048) in done(run.result)
    assert len(toy.calls) <= 3


def test_preview_is_marked_until_everything_is_processed(
    viewer_model, start, toy, photo, as_a_wall
):
    run, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    viewer_model.fit_to_view()
    assert live.wait(20)
    assert (live.notice.visible, live.notice.text) == (True, PREVIEW)
    job = live.process_everything(run.result)
    assert live.wait(20)
    assert (job.done, job.total, job.seconds_left) == (9, 9, 0)
    assert not live.notice.visible


def test_processed_wall_outlasts_the_cache_and_a_change_of_mind(
    viewer_model, start, toy, photo, as_a_wall
):
    run, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    run.layers[0].visible = False
    live.process_everything(run.result)
    for stage in (toy.Blur(size=9), toy.Blur(size=11), toy.Blur()):
        assert live.wait(20)
        run.update(stage)
    assert live.wait(20)
    cache.FINISHED.drop(run.result.token[0])
    pixels = np.asarray(run.layers[0].data[0])
    assert len(toy.calls) == 9
    assert np.array_equal(pixels, toy.Blur().apply(photo))


@pytest.mark.parametrize("how", ["cancel", "remove"])
def test_work_stops(viewer_model, start, toy, photo, how):
    run, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    toy.gate.clear()
    live.tick()
    if how == "cancel":
        live.cancel(run.result)
    else:
        viewer_model.layers.remove(run.layers[0])
    toy.gate.set()
    assert live.wait(20)
    assert len(toy.calls) <= 2


def test_removing_a_layer_frees_its_tiles(viewer_model, start, toy, photo):
    run, live = start(toy.Blur(), viewer_model.add_image(photo)), live_of(viewer_model)
    assert live.wait(20)
    viewer_model.layers.remove(run.layers[0])
    live.tick()
    assert not done(run.result)


def test_failing_tile_is_reported_and_never_read_as_a_result(viewer_model, start, toy, photo):
    def fail(tile):
        raise MuralError("wall.tif: it is cut short.")

    class Broken(toy.Blur):
        def operation(self, scale):
            return Operation(fail)

    run, live = start(Broken(), viewer_model.add_image(photo)), live_of(viewer_model)
    assert live.wait(20)
    assert run.result.error == "wall.tif: it is cut short."
    assert live.notice.text.startswith("UNFINISHED")
    with pytest.raises(MuralError, match="cut short"):
        np.asarray(run.layers[0].data)


@pytest.mark.window
@pytest.mark.parametrize("zoom", [None, 2])
def test_canvas_fills_in_by_itself(viewer, qtbot, toy, as_a_wall, zoom):
    run = StageRun(viewer, viewer.add_image(np.full((2101, 2250), 40, np.uint8)), toy.Blur())
    viewer.layers[0].visible = False
    viewer.scene.camera.zoom = zoom or 0.1
    toy.gate.clear()
    run.show(run.plan())

    def middle():
        canvas = viewer.screenshot(flash=False)
        return canvas[len(canvas) // 2, canvas.shape[1] // 2, 0]

    qtbot.waitUntil(lambda: middle() > 128, timeout=20_000)
    toy.gate.set()
    qtbot.waitUntil(lambda: middle() == 40, timeout=20_000)


@pytest.mark.window
def test_closing_the_window_stops_the_work(viewer, qtbot, toy, photo):
    run, live = StageRun(viewer, viewer.add_image(photo), toy.Blur()), live_of(viewer)
    toy.gate.clear()
    run.show(run.plan())
    qtbot.waitUntil(lambda: bool(toy.calls), timeout=20_000)
    viewer.close()
    toy.gate.set()
    qtbot.waitUntil(lambda: not live.busy, timeout=20_000)
    assert len(toy.calls) <= 2
