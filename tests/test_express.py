"""The express lane answers as the usual way does, however a request's bytes arrive."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from support.pictures import png, saved, write
from support.server import refusal, serve

SEVEN = png("7")


def request(body, *headers, path="/v1/digits"):
    lines = [f"POST {path} HTTP/1.1", "Host: test", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def read_answer(stream):
    """The label, or the error's code."""
    assert stream.readline().startswith(b"HTTP/1.1 ")
    headers = dict(line.lower().split(b": ", 1) for line in iter(stream.readline, b"\r\n"))
    answer = json.loads(stream.read(int(headers[b"content-length"])))
    return answer.get("label") or answer["code"]


@pytest.mark.parametrize("sent", [{"content": SEVEN}, {"files": {"file": SEVEN}}])
def test_both_ways_give_one_answer_and_are_counted(server, sent):
    names = ['tercet_requests_total{route="/v1/digits",status="200"}', 'tercet_batch_size_sum{task="digits"}']
    before = [server.metric(name) for name in names]
    express, usual = server.post("/v1/digits", **sent), server.post("/v1/digits?model=digits", **sent)
    assert express.content == usual.content
    assert express.headers.keys() == usual.headers.keys()
    assert [server.metric(name) - was for name, was in zip(names, before, strict=True)] == [2, 2]
    assert server.metric("tercet_requests_in_flight") == 0


@pytest.mark.parametrize("seed", range(6))
def test_requests_cut_anywhere_are_answered_in_order(server, seed):
    cases = [
        *[(request(png(digit)), digit) for digit in "123"],
        (request(saved(write("4"), "JPEG")), "4"),
        (request(b""), "empty_input"),
        (request(png("1", ink="white")), "empty_input"),
        (request(SEVEN[:60] + bytes(40) + SEVEN[100:]), "damaged_file"),
        (request(SEVEN, "Content-Encoding: gzip"), "unsupported_media"),
        (request(b"Superb.", path="/v1/sentiment"), "positive"),
        # A body that looks like a request stays a body.
        (request(request(SEVEN), path="/v1/numbers"), "unsupported_media"),
    ]

    def converse(client):
        rng = np.random.default_rng([seed, client])
        with socket.create_connection(("127.0.0.1", server.port), 30) as link, link.makefile("rb") as stream:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for _ in range(8):
                chosen = [cases[index] for index in rng.integers(len(cases), size=rng.choice([1, 1, 3]))]
                data = b"".join(raw for raw, _ in chosen)
                cuts = {data.find(b"\r\n\r\n") + 4, len(chosen[0][0]), *rng.integers(len(data), size=2)}
                edges = [0, *sorted(cut for cut in cuts if rng.random() < 0.4), len(data)]
                for start, end in pairwise(edges):
                    link.sendall(data[start:end])
                    time.sleep(rng.choice([0, 0.0002, 0.002, 0.06], p=[0.4, 0.3, 0.25, 0.05]))
                assert [read_answer(stream) for _ in chosen] == [answer for _, answer in chosen]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(converse, range(8)))


def test_a_request_to_close_is_obeyed(server):
    with socket.create_connection(("127.0.0.1", server.port), 5) as link, link.makefile("rb") as stream:
        link.sendall(request(SEVEN, "Connection: close"))
        assert (read_answer(stream), stream.read()) == ("7", b"")


def test_the_key_the_limits_and_cors_hold_in_the_lane():
    flags = "--max-image-mb", 0.002, "--max-megapixels", 0.01, "--cors-origins", "https://app.example"
    with serve(*flags, TERCET_API_KEY="sesame") as server:
        small = png("7", height=30)
        refusal(server.post("/v1/digits", content=small), 401, "unauthorized")
        server.client.headers["authorization"] = "Bearer sesame"
        assert server.post("/v1/digits", content=small).json()["label"] == "7"
        assert "MB" in refusal(
            server.post("/v1/digits", content=small[:-12] + bytes(2000) + small[-12:]), 413, "too_large"
        )
        assert "pixels" in refusal(server.post("/v1/digits", content=png("1", height=80)), 413, "too_large")
        shared = server.post("/v1/digits", content=small, headers={"origin": "https://app.example"})
        assert shared.headers["access-control-allow-origin"] == "https://app.example"


def test_a_request_in_the_lane_outlives_sigterm():
    with serve() as server, server.begin("/v1/digits", len(SEVEN), SEVEN[:9]) as link:
        server.get("/health/live")  # by its answer, the server has read what came before
        server.process.terminate()
        time.sleep(0.3)
        link.sendall(SEVEN[9:])
        with link.makefile("rb") as stream:
            assert read_answer(stream) == "7"
