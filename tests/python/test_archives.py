"""The .npz files that NumPy writes are read, and NumPy reads those that pirp writes."""

import zipfile

import numpy as np
import pytest

import pirp

Z = np.array([[1, 0], [0.5, 0.5]])


@pytest.fixture(params=[np.savez, np.savez_compressed])
def save(request):
    return request.param


@pytest.mark.parametrize("zip64", [False, True])
def test_arrays_keep_their_order_and_their_names(tmp_path, monkeypatch, save, zip64):
    if zip64:  # Every size and offset then takes the form that it has past 4 GB.
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    save(tmp_path / "m.npz", z=Z, θ=np.eye(3), a=np.eye(2))
    run = pirp.capacity(tmp_path / "m.npz", tol=1e-9)
    assert [result.name.rpartition(":")[2] for result in run] == ['"z"', '"θ"', '"a"']
    assert run.lower == pytest.approx(np.log([1.25, 3, 2]))


def test_a_wrong_checksum_is_refused(tmp_path, save):
    path = tmp_path / "m.npz"
    save(path, z=Z)
    with zipfile.ZipFile(path) as archive:
        checksum = archive.getinfo("z.npy").CRC.to_bytes(4, "little")
    path.write_bytes(path.read_bytes().replace(checksum, b"1234"))
    with pytest.raises(pirp.InputError, match="damaged"):
        pirp.capacity(path)


def test_numpy_reads_an_export_with_any_names(tmp_path):
    pirp.capacity(Z, parameters={"θ": [3, 4]}, out=tmp_path / "prior.npz")
    with np.load(tmp_path / "prior.npz") as saved:
        assert saved["θ"].tolist() == [3, 4]
