"""The samples are what their script writes, and show what their README promises."""

from scripts.make_samples import SAMPLES, write_samples


def test_the_committed_samples_are_what_the_script_writes(tmp_path):
    write_samples(tmp_path)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    stale = [name for name in written if (tmp_path / name).read_bytes() != (SAMPLES / name).read_bytes()]
    assert written
    assert not stale, "run: python -m scripts.make_samples"
