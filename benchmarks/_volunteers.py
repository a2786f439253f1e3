"""A load generator that is cheap enough to share two cores with the server."""

import asyncio
import json
import re
import time
from itertools import count
from urllib.parse import urlsplit

import numpy as np

START = 1_700_000_000_000
CENTRE = np.array([49.5, 9.5])
CITY = np.array([0.06, 0.09])  # Degrees from the centre to the edge: about 6.5 km.
WALK = 3000  # Points, one a second. Then the volunteer rests until the next day.

_RECORD = (
    b'{"timestamp":#############,"channels":{"noise":{"value":##.#},"temperature":{"value":##.#},'
    b'"geo":{"latitude":49.######,"longitude":9.######}%s}},'
)


def batches(volunteers, size, scattered=False, seed=0):
    """Endless pairs of a volunteer and a batch. Every fourth volunteer tags their points.

    They walk at 1.4 m/s, and start more often near the centre. `scattered` points lie anywhere instead.
    """
    rng = np.random.default_rng(seed)
    templates = [np.frombuffer(_RECORD % tags, np.uint8) for tags in (b',"tags":"traffic"', b"")]
    for done in count(0, size):
        if done % WALK == 0:
            place = CENTRE + rng.normal(0, 0.33, (volunteers, 2)).clip(-1, 1) * CITY
            heading = rng.uniform(0, 7, (volunteers, 1))
            begin = START + done // WALK * 86_400_000 + rng.integers(43_200_000, size=(volunteers, 1))
        heading = heading[:, -1:] + rng.normal(0, 0.08, (volunteers, size)).cumsum(axis=1)
        path = place[:, None] + np.dstack([np.cos(heading) * 1.26e-5, np.sin(heading) * 1.94e-5]).cumsum(
            axis=1
        )
        place = path[:, -1]
        if scattered:
            path = CENTRE + rng.uniform(-1, 1, path.shape) * CITY
        micro = (path % 1 * 1e6).astype(np.int64)
        fields = (
            (begin + (done % WALK + np.arange(size)) * 1000, 13),
            (rng.integers(350, 900, heading.shape), 3),
            (rng.integers(100, 300, heading.shape), 3),
            (micro[..., 0], 6),
            (micro[..., 1], 6),
        )
        digits = np.dstack(
            [(values // 10**k % 10 + 48).astype(np.uint8) for values, n in fields for k in range(n)[::-1]]
        )
        holes = np.flatnonzero(templates[0] == ord("#"))
        for volunteer in range(volunteers):
            text = np.tile(templates[volunteer % 4 > 0], (size, 1))
            text[:, holes] = digits[volunteer]
            yield volunteer, b"[%s]" % text.tobytes()[:-1]


class Client:
    """One HTTP connection."""

    def __init__(self, url):
        self.address = urlsplit(url)

    async def __aenter__(self):
        self.reader, self.writer = await asyncio.open_connection(self.address.hostname, self.address.port)
        return self

    async def __aexit__(self, *_):
        self.writer.close()

    async def request(self, method, path, token, headers="", body=b""):
        head = f"{method} /api/v1{path} HTTP/1.1\r\nHost: {self.address.netloc}\r\n"
        head += f"Authorization: Bearer {token}\r\n"
        self.writer.write(f"{head}{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        if head[9:10] != b"2":
            raise RuntimeError(f"{path}: {head[9:12].decode()} {reply.decode()}")
        return reply

    async def get(self, path, token):
        return json.loads(await self.request("GET", path, token))

    async def send(self, feed, source, token, body):
        headers = f"Content-Type: application/json\r\nmeta.feeds: {feed}\r\nmeta.sourceId: {source}\r\n"
        await self.request("POST", "/packets", token, headers, body)


async def send_all(url, feed, tokens, work, per_second=None, connections=32):
    """Send each batch once, as fast as the server answers or at a steady pace."""
    turns, started = enumerate(work), time.perf_counter()

    async def one_connection():
        async with Client(url) as client:
            for turn, (volunteer, body) in turns:
                if per_second:
                    await asyncio.sleep(started + turn / per_second - time.perf_counter())
                await client.send(feed, f"phone-{volunteer}", tokens[volunteer], body)

    await asyncio.gather(*(one_connection() for _ in range(connections)))
