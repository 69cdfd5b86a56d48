from gb_pixel_env.jobs import stages


def test_another_version_reuses_no_stage(monkeypatch):
    key = stages.digest("the same inputs")
    monkeypatch.setattr(stages, "_version", lambda: "9.9")

    assert stages.digest("the same inputs") != key
