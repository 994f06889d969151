from pathlib import Path

import pytest
from playwright.sync_api import expect

from slang_lab.widgets._base import linker

START = Path(__file__).with_name("standin.js").read_text("utf-8")


@pytest.mark.browser
def test_a_view_runs_with_no_kernel_and_no_network(chromium_page, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(f"<style>{linker.style('_features')}</style><body></body>")
    chromium_page.goto(page.as_uri())
    chromium_page.add_script_tag(content=START)
    chromium_page.evaluate(
        "scripts => start(...scripts)",
        [linker.script("_features/index.js"), linker.script("_base/standin.js")],
    )
    expect(chromium_page.locator(".sl-view[data-ready]")).to_contain_text("No recordings yet")
