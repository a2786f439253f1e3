"""Serves what the build of `frontend/` wrote."""

import gzip
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, Request, Response

from trailwise.errors import TrailwiseError
from trailwise.web.refusals import Refusal
from trailwise.web.site import Site

BUILT = Path(__file__).parent / "built"
# Stated here, since the system's own table may call scripts plain text, which browsers then refuse.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_NOT_BUILT = (
    "The pages were not built: npm was missing, or failed, when trailwise was installed. "
    "Install Node.js 22.12 or later with npm, and then install trailwise again. With -v, pip shows the build."
)


def require_pages(entry: str) -> None:
    """Refuse to go on where the package was built without these pages."""
    if not (BUILT / entry / "index.html").is_file():
        raise TrailwiseError(_NOT_BUILT)


def page_routes(entry: str, site: Site) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.api_route("/", methods=["GET", "HEAD"])
    def page(request: Request) -> Response:
        if not (BUILT / entry / "index.html").is_file():
            raise Refusal(503, _NOT_BUILT)
        return _file(request, BUILT / entry, "index.html", "no-cache")

    @routes.get("/assets/{name}")
    def asset(request: Request, name: str) -> Response:
        # An asset's name holds a hash of its content.
        return _file(request, BUILT / "assets", name, "public, max-age=31536000, immutable")

    @routes.get("/sw.js")
    def service_worker(request: Request) -> Response:
        return _file(request, BUILT / entry, "sw.js", "no-cache")

    @routes.get("/licenses.txt")
    def licenses(request: Request) -> Response:
        return _file(request, BUILT, "licenses.txt", "no-cache")

    @routes.get("/site.json")
    async def settings() -> dict[str, str | None]:
        return {"base_map": site.style_url}

    return routes


def _file(request: Request, folder: Path, name: str, caching: str) -> Response:
    # Only a file that the folder lists is served, so no name can lead out of it.
    path = next((each for each in folder.glob("*") if each.name == name), None)
    if path is None:
        raise Refusal(404, "There is no such file. Reload the page, as the server may have been updated.")
    headers = {"cache-control": caching, "vary": "accept-encoding"}
    kind = _TYPES.get(path.suffix, "application/octet-stream")
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
        return Response(_compressed(path, path.stat().st_mtime_ns), headers=headers, media_type=kind)
    return Response(path.read_bytes(), headers=headers, media_type=kind)


@lru_cache(maxsize=64)
def _compressed(path: Path, _written: int) -> bytes:
    return gzip.compress(path.read_bytes(), compresslevel=6)
