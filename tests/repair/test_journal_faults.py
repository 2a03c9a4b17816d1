"""Whenever a run is cut short, the next one reaches the state before or the state after."""

import pytest
from journal.sweeps import (
    across_image_layers,
    in_namespace,
    on_a_full_tmpfs,
    sweep,
    sweep_with_a_later_install,
)

each_scene = pytest.mark.parametrize("name", ["wheels", "conda"])


@each_scene
@pytest.mark.parametrize("volume", ["", "lib"])
@pytest.mark.parametrize("step", ["apply", "undo", "recovery"])
@pytest.mark.parametrize("kind", ["kill", "full"])
def test_a_fault_at_every_call(tmp_path, record_property, name, step, kind, volume):
    tried = in_namespace(sweep, tmp_path, name, step, kind, volume)
    record_property("points", tried)
    assert tried > 3


@each_scene
@pytest.mark.parametrize(("step", "kind"), [("apply", "kill"), ("undo", "kill"), ("undo", "full")])
def test_a_fault_at_every_call_and_then_an_install(tmp_path, record_property, name, step, kind):
    tried = in_namespace(sweep_with_a_later_install, tmp_path, name, step, kind)
    record_property("points", tried)
    assert tried > 3


@pytest.mark.parametrize("step", ["apply", "undo"])
def test_ctrl_c_at_every_call_needs_no_next_run(tmp_path, record_property, step):
    tried = in_namespace(sweep, tmp_path, "conda", step, "interrupt")
    record_property("points", tried)
    assert tried > 5


@each_scene
def test_a_disk_that_is_really_full(tmp_path, record_property, name):
    failures = in_namespace(on_a_full_tmpfs, tmp_path, name)
    record_property("points", failures)
    assert failures > 2


@each_scene
def test_image_layers(tmp_path, name):
    assert in_namespace(across_image_layers, tmp_path, name) == 3
