"""/docs in a real browser that can reach nothing but the server."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.pictures import png


def test_the_forms_work_with_the_network_closed(server):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    outside = []

    def only_ours(route):
        if route.request.url.startswith(server.url):
            route.continue_()
        else:
            outside.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.route("**/*", only_ours)
        page.goto(server.url)
        for operation, upload, label in (("read_digit", png("7"), "7"), ("judge_text", None, "positive")):
            form = page.locator(f'[id$="-{operation}"].opblock')
            form.locator(".opblock-summary-control").click()
            if upload:
                form.locator("input[type=file]").set_input_files(
                    {"name": "7.png", "mimeType": "image/png", "buffer": upload}
                )
            form.get_by_role("button", name="Execute").click()
            expect(form.locator(".live-responses-table")).to_contain_text(
                f'"label": "{label}"', timeout=30_000
            )
    assert outside == []
