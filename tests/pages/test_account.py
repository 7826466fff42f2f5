"""Registering, and one's own account."""

from playwright.sync_api import expect


def test_a_reload_during_sign_up_keeps_the_account_whose_display_name_can_be_chosen(
    server, visitor, page
):
    visitor.open("/account")
    page.get_by_label("Name").fill("20231001")
    visitor.press("Register")
    token = page.get_by_role("dialog").locator("code").inner_text()
    page.reload()
    visitor.sees("In use here")

    shown = page.get_by_label("Name that others see")
    expect(shown).to_have_value(server.get("/me", token).json()["display_name"])
    shown.fill("tensor tamer")
    with page.expect_navigation():
        visitor.press("Save changes")
    visitor.sees("In use here")
    assert server.get("/me", token).json()["display_name"] == "tensor tamer"
