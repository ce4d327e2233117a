"""`tercel serve` with yolo11n: beside `predict`, beside FastAPI with Ultralytics, and under overload.

Usage: serve.py BUILD_FOLDER DATA_FOLDER [ROUNDS]. The clients run on the same cores as the server.
"""

import asyncio
import contextlib
import json
import re
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from measuring import Figures, Rounds, Side, print_table

SOAK_REQUESTS = 20_000


def request_for(picture: bytes, query: str = "") -> bytes:
    body = (
        b'--bb\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n' + picture + b"\r\n--bb--\r\n"
    )
    head = f"POST /predict{query} HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=bb\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.process, self.port = process, port

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def ask(self, requests: list[bytes], clients: int, per_second: float = 0) -> list[tuple[int, bytes, float]]:
        """Each one's status, body and milliseconds. With a rate, a request goes out when it is due."""
        answers: dict[int, tuple[int, bytes, float]] = {}
        pending = enumerate(requests)
        start = time.perf_counter()

        async def client() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for number, request in pending:
                if per_second:
                    await asyncio.sleep(start + number / per_second - time.perf_counter())
                sent = time.perf_counter()
                writer.write(request)
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
                answers[number] = (int(head.split()[1]), body, 1000 * (time.perf_counter() - sent))
            writer.close()

        async def everyone() -> None:
            await asyncio.gather(*(client() for _ in range(clients)))

        asyncio.run(everyone())
        return [answers[number] for number in range(len(requests))]

    def throughput(self, requests: list[bytes]) -> Figures:
        start = time.perf_counter()
        assert {status for status, _, _ in self.ask(requests, clients=8)} == {200}
        return {"total": 1000 * (time.perf_counter() - start) / len(requests)}

    def latency(self, requests: list[bytes]) -> Figures:
        answers = self.ask(requests, clients=1)
        added = [total - sum(json.loads(body)["images"][0]["speed"].values()) for _, body, total in answers]
        return {"total": statistics.median(total for _, _, total in answers), "added": statistics.median(added)}


@contextlib.contextmanager
def serving(*command: str | Path) -> Iterator[Server]:
    """The command's last word is followed by the port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*command[:-1], f"{command[-1]}{port}"], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield Server(process, port)
        finally:
            process.terminate()


def overload(server: Server, photos: list[bytes], capacity: float) -> list[list[str]]:
    bad = [request_for(photos[0][:200]), request_for(b"text"), request_for(photos[0], "?conf=2")]
    rows = []
    for title, clients, rate, keys in (
        ("Ten times its capacity", 400, 10 * capacity, ""),
        ("8 clients, at imgsz=160", 8, 0, "?imgsz=160"),
    ):
        good = [request_for(photo, keys) for photo in photos]
        mixed = [bad[i % len(bad)] if i % 10 == 0 else good[i % len(good)] for i in range(SOAK_REQUESTS // 4)]
        statuses: Counter[int] = Counter()
        memory = []
        start = time.perf_counter()
        for _ in range(4):
            statuses.update(status for status, _, _ in server.ask(mixed, clients, rate))
            memory.append(f"{server.megabytes():.0f}")
        offered = SOAK_REQUESTS / (time.perf_counter() - start)
        counts = ", ".join(f"{count} x {status}" for status, count in sorted(statuses.items()))
        rows.append([title, f"{offered:.0f}", counts, ", ".join(memory)])
    return rows


def main(build: Path, data: Path, rounds: int) -> None:
    model, folder = data / "models/pt/yolo11n.pt", data / "photos/coco_val2017/images"
    tercel = build / "bin/tercel"
    photos = [file.read_bytes() for file in sorted(folder.iterdir())]
    requests = [request_for(photo) for photo in photos]
    lines = subprocess.check_output(
        [tercel, "predict", f"model={model}", f"source={folder}", "jsonl=-", "verbose=False"]
    )
    with (
        serving(tercel, "serve", f"model={model}", "port=") as ours,
        serving(sys.executable, Path(__file__).with_name("fastapi_side.py"), model, "") as theirs,
        Side(build / "bin/bench_tercel", f"model={model}", "source=-") as library,
    ):
        served = [json.loads(body)["images"][0]["results"] for _, body, _ in ours.ask(requests, clients=8)]
        assert served == [json.loads(line)["results"] for line in lines.splitlines()]
        theirs.throughput(requests[:16])
        measured = Rounds(
            {
                "predict": library.warmed(f"files {folder}"),
                "serve": lambda: ours.throughput(requests),
                "fastapi": lambda: theirs.throughput(requests),
                "call": library.warmed(f"single {folder}"),
                "request": lambda: ours.latency(requests),
            },
            rounds,
        )
        print_table(
            ["8 clients", "Pictures a second", "serve is"],
            [
                [name, f"{1000 / measured.median(name):.1f}", f"{measured.ratio(name, 'serve'):.2f} x"]
                for name in ("serve", "predict", "fastapi")
            ],
        )
        times = [measured.median("request"), measured.median("call"), measured.median("request", "added")]
        print_table(
            ["One client, ms", "predict_one, ms", "Outside the model's stages, ms"], [[f"{each:.2f}" for each in times]]
        )
        print_table(
            [f"{SOAK_REQUESTS} requests, a tenth bad", "A second", "Answers", "MB after each quarter"],
            overload(ours, photos, 1000 / measured.median("serve")),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 7)
