"""Times Pitchline beside the tools that people use now, in one run. Each trial imports only its own peer."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PROGRAMS = Path("target/release")


def run(program: str, *arguments: object) -> str:
    command = [str(PROGRAMS / program), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU-s, {self.megabytes:.0f} MB"


def cost_of(*arguments: object) -> Cost:
    """A whole run of `pitchline`, from its start to its reports on disk."""
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        command = [str(PROGRAMS / "pitchline"), *map(str, arguments), "--out", f"{out}/result"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"{' '.join(command)} ended in an error")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = job()
    return time.perf_counter() - started, result


def scans(paths: list[Path]) -> None:
    """SCAN...: `inspect` on each."""
    for scan in paths:
        print(f"pitchline inspect {scan.name}: {cost_of('inspect', scan)}")


def stage(paths: list[Path]) -> None:
    """ONNX SCAN...: ONNX Runtime on a YOLOv13n of 640 x 640, and the rig's 2D stage on the scans. One thread each."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, frame = onnxruntime.InferenceSession(paths[0], options), np.random.rand(1, 3, 640, 640).astype("f")
    seconds = np.median([timed(lambda: session.run(None, {"images": frame}))[0] for _ in range(40)])
    print(f"ONNX Runtime {onnxruntime.__version__}: {1000 * seconds:.1f} ms a frame, without decoding")
    print(run("examples/speed", "stage", *paths[1:]))


def boxes(paths: list[Path]) -> None:
    """ONNX IMAGE...: the boxes of `detect --model`, against Ultralytics' own on ONNX Runtime."""
    from ultralytics import YOLO

    peer, worst, counts = YOLO(paths[0], task="detect"), 0.0, np.zeros(2, int)
    for line in map(json.loads, run("pitchline-rig", "detect", "--json", "--model", *paths).splitlines()):
        ours = np.array([region["box"] for region in line["regions"] if region["class"]]).reshape(-1, 4)
        ours[:, 2:] += ours[:, :2]
        theirs = peer.predict(line["image"], rect=False, verbose=False)[0].boxes.xyxy.numpy()
        counts += len(ours), len(theirs)
        worst = max([worst, *(np.abs(ours - box).max(1).min(initial=np.inf) for box in theirs)])
    print(f"{paths[0].name}: {counts[0]} boxes against {counts[1]}, at most {worst:.2f} px apart")


def clouds(paths: list[Path]) -> None:
    """CLOUD: the statistical filter, normals and DBSCAN beside Open3D, without reading the file."""
    import open3d

    cloud = open3d.io.read_point_cloud(paths[0])
    tree = open3d.geometry.KDTreeFlann(cloud)
    some = np.asarray(cloud.points)[:: len(cloud.points) // 1000]
    reach = float(np.sqrt(np.quantile([tree.search_knn_vector_3d(point, 20)[2][-1] for point in some], 0.1)))
    theirs = [
        timed(lambda: cloud.remove_statistical_outlier(20, 2.0)[0]),
        timed(lambda: cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))),
        timed(lambda: cloud.cluster_dbscan(reach, 10)),
    ]
    ours = [line.split() for line in run("examples/specimens", "time", paths[0], reach).splitlines()]
    for name, (own, _), (other, _) in zip(["filter", "normals", "DBSCAN"], ours, theirs, strict=True):
        print(f"{name}: {float(own):.2f} s, Open3D {open3d.__version__} {other:.2f} s, {other / float(own):.1f} times")
    with tempfile.TemporaryDirectory() as out:
        run("pitchline", "filter", paths[0], "--method", "sor", "--out", f"{out}/kept.ply")
        same = np.array_equal(open3d.io.read_point_cloud(f"{out}/kept.ply").points, theirs[0][1].points)
    print(f"the same points kept: {same}; clusters: {ours[2][1]} and {np.max(theirs[2][1]) + 1}")


def normals(paths: list[Path]) -> None:
    """MESH: normals of 40% of its vertices, against the mean over k = 15 to 50 and against the mesh's own."""
    import open3d

    mesh = open3d.io.read_triangle_mesh(paths[0]).remove_unreferenced_vertices().compute_vertex_normals()
    kept = np.random.default_rng(0).random(len(mesh.vertices)) < 0.4
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(np.asarray(mesh.vertices)[kept]))
    true, fixed = np.asarray(mesh.vertex_normals)[kept], {}
    with tempfile.TemporaryDirectory() as out:
        open3d.io.write_point_cloud(f"{out}/thinned.ply", cloud)
        run("pitchline", "normals", f"{out}/thinned.ply", "--out", f"{out}/normals.ply")
        ours = np.array(open3d.io.read_point_cloud(f"{out}/normals.ply").normals)
    for count in (5, 6, 7, 8, 10, 12, *range(15, 55, 5)):
        cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(count), fast_normal_computation=False)
        fixed[count] = np.array(cloud.normals)
    reference = sum(fixed[k] * np.sign((fixed[k] * fixed[30]).sum(1, keepdims=True)) for k in range(15, 55, 5))
    reference /= np.linalg.norm(reference, axis=1, keepdims=True)

    def degrees(found: np.ndarray, against: np.ndarray) -> np.ndarray:
        return np.degrees(np.arccos(np.abs((found * against).sum(1)).clip(max=1)))

    for name, against in (("the mean of fixed neighbourhoods", reference), ("the mesh", true)):
        own, means = degrees(ours, against), {count: degrees(each, against).mean() for count, each in fixed.items()}
        best = min(means, key=means.__getitem__)
        print(f"against {name}: mean {own.mean():.2f}°, RMS {np.sqrt((own**2).mean()):.2f}°;", end=" ")
        print(f"Open3D's best, k = {best}: mean {means[best]:.2f}°")
    print(f"pointing outwards: {((ours * true).sum(1) > 0).mean():.1%}")


def open3d_rows(folder: Path) -> Iterator[tuple[str, str, float]]:
    import open3d

    name, out = f"Open3D {open3d.__version__}", folder / "peer.ply"

    def filtered(path: Path) -> None:
        open3d.io.write_point_cloud(out, open3d.io.read_point_cloud(path).remove_statistical_outlier(20, 2.0)[0])

    def with_normals(path: Path) -> None:
        cloud = open3d.io.read_point_cloud(path)
        cloud.estimate_normals()
        open3d.io.write_point_cloud(out, cloud)

    for path in folder.glob("bolt-*.ply"):
        yield f"pitchline filter --method sor {path.name}", name, timed(partial(filtered, path))[0]
        yield f"pitchline normals {path.name}", f"{name}, fixed and unoriented", timed(partial(with_normals, path))[0]
    levels = np.asarray(open3d.io.read_image(folder / "frame.height.png"))
    rows, columns = np.nonzero(levels)
    points = open3d.utility.Vector3dVector(
        np.stack([columns * 0.005, rows * 0.005, levels[rows, columns] * 0.00025], 1)
    )
    seconds, _ = timed(open3d.geometry.PointCloud(points).estimate_normals)
    yield "pitchline surface frame.height.png", f"{name}, normals alone", seconds


def colmap_rows(folder: Path) -> Iterator[tuple[str, str, float]]:
    import pycolmap

    pycolmap.logging.minloglevel = 2
    with tempfile.TemporaryDirectory() as work:
        database = Path(work) / "features.db"
        pycolmap.extract_features(database, folder / "44-frames/images")
        cpu_before = time.process_time()
        seconds, _ = timed(lambda: pycolmap.match_exhaustive(database))
    print(f"COLMAP's matching: {time.process_time() - cpu_before:.1f} CPU-s")
    yield "pitchline inspect 44-frames", f"COLMAP {pycolmap.__version__}, matching alone", seconds


def peers(paths: list[Path]) -> None:
    """FOLDER: the installed peers on the inputs of `run`. Their times go to peers.json there, by the table's rows."""
    times = {}
    for rows in (open3d_rows, colmap_rows):
        with contextlib.suppress(ImportError):
            times |= {row: (peer, seconds) for row, peer, seconds in rows(paths[0])}
    (paths[0] / "peers.json").write_text(json.dumps(times))


def growth(paths: list[Path]) -> None:
    """CLOUD...: whole runs of each command that reads a cloud, each with its time as a multiple of the one before."""
    for command in ("measure", "anomalies", "filter", "filter --method sor", "normals"):
        before = None
        for cloud in paths:
            # The best of three, since a busy machine only ever adds time.
            cost = min(cost_of(*command.split(), cloud) for _ in range(3))
            line = f"pitchline {command} {cloud.name}: {cost}"
            if before:
                wall, cpu = cost.seconds / before.seconds, cost.cpu_seconds / before.cpu_seconds
                line += f"; {wall:.1f} times as long, {cpu:.1f} times the CPU"
            print(line)
            before = cost


if __name__ == "__main__":
    commands = (parser := argparse.ArgumentParser(description=__doc__)).add_subparsers(required=True)
    for trial in (scans, stage, boxes, clouds, normals, peers, growth):
        command = commands.add_parser(trial.__name__, help=(trial.__doc__ or "").replace("%", "%%"))
        command.add_argument("paths", nargs="+", type=Path)
        command.set_defaults(trial=trial)
    chosen = parser.parse_args()
    chosen.trial(chosen.paths)
