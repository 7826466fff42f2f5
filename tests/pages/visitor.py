"""Someone at a browser, in front of a server."""

from playwright.sync_api import expect


class Visitor:
    def __init__(self, page, server, proxy=None):
        self.page, self.server, self.proxy = page, server, proxy
        self.main = page.locator("main")

    def open(self, address):
        site = self.proxy or f"http://127.0.0.1:{self.server.port}"
        self.page.goto(f"{site}/#{address}")

    def sign_in(self, token, address="/"):
        """Ends at the address."""
        self.open(address)
        if self.main.locator("h1").inner_text() != "Sign in":
            self.page.get_by_role("link", name="Sign in").click()
        self.page.get_by_label("Token").fill(token)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("link", name="Sign in")).to_have_count(0)

    def press(self, name):
        self.main.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).click()

    def answer(self, button, **fields):
        """Fills in the open dialog, and waits until it has closed."""
        dialog = self.page.get_by_role("dialog", name=button)
        for label, value in fields.items():
            dialog.get_by_label(label, exact=True).fill(value)
        dialog.get_by_role("button", name=button).click()
        expect(dialog).to_have_count(0)

    def choose_file(self, name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.main.locator("input[type=file]").set_input_files(file)
        expect(self.main.get_by_label("File name")).to_have_value(name)

    def sees(self, text):
        expect(self.main).to_contain_text(text)

    def submission(self):
        """The id of the submission whose page is open."""
        self.sees("Submission #")
        return self.page.url.partition("/submissions/")[2]
