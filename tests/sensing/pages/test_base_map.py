"""The base map comes from a second server on loopback, which stands in for a tile provider."""

import base64

import pytest
from chromium import drawn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from playwright.sync_api import expect

from trailwise.web import running

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
MAP = "document.querySelector('.maplibregl-map').map"


@pytest.fixture
def base_map(works):
    provider = FastAPI()
    provider.add_middleware(CORSMiddleware, allow_origins=["*"])

    @provider.get("/style")
    def style(request: Request):
        if works == "nothing":
            return Response(status_code=503)
        source = {
            "type": "raster",
            "tiles": [f"{request.base_url}tile/{{z}}/{{x}}/{{y}}"],
            "attribution": "© Test tiles",
        }
        return {
            "version": 8,
            "glyphs": f"{request.base_url}no-fonts/{{fontstack}}/{{range}}",
            "sprite": f"{request.base_url}no-icons",
            "sources": {"streets": source},
            "layers": [
                {"id": "paper", "type": "background"},
                {"id": "streets", "type": "raster", "source": "streets"},
            ],
        }

    @provider.get("/tile/{z}/{x}/{y}")
    def tile():
        return Response(PIXEL, media_type="image/png") if works == "tiles" else Response(status_code=503)

    with running(provider) as url:
        yield f"{url}/style"


@pytest.mark.parametrize("works", ["tiles", "style", "nothing"])
def test_the_data_shows_whatever_the_provider_does(platform, page, expected_errors, base_map, works):
    expected_errors.append(rf"^Failed to load resource: .* \({base_map.removesuffix('style')}")
    platform.walk([50, 60])
    platform.walk([50, 60], start=platform.START + 60_000)
    with page.expect_response(base_map if works == "nothing" else lambda reply: "/tile/" in reply.url):
        platform.visit(page, "map")
    assert [each["label"] for each in drawn(page, "clusters:1", 2)] == ["2", "2"]
    expect(page.locator(".maplibregl-ctrl-scale")).to_contain_text("m")

    if works == "tiles":
        expect(page.get_by_text("© Test tiles")).to_be_visible()
        page.wait_for_function(f"() => {MAP}.getLayoutProperty('graticule', 'visibility') === 'none'")
        order = page.evaluate(f"{MAP}.getLayersOrder()")
        assert order.index("base:streets") < order.index("clusters:0")
    else:
        drawn(page, "graticule")
