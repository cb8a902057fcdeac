"""Someone at the dashboard, in Chromium or in Firefox. Each call waits for what it needs."""

import os

from tests.support import PATIENCE
from tests.taskloom.web.support import visit

_SHOWN = "[not(ancestor::dialog[not(@open)])]"
_ENTER = "\ue007"  # to WebDriver
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.normandy.enabled": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Operator:
    def click(self, words, within=""):
        self.click_at(_control(words, within), times=1)

    def double_click(self, words, within=""):
        self.click_at(_control(words, within), times=2)

    def type(self, label, text):
        labelled = f'//*[@id=//label[.="{label}"]{_SHOWN}/@for or @aria-label="{label}"]'
        self.type_at(labelled, text)

    def sees(self, words, within="//main"):
        self.wait_for(f'{within}[contains(normalize-space(), "{words}")]')


def _control(words, within):
    return f'{within}//*[self::button or self::a][normalize-space()="{words}"]{_SHOWN}'


class InChromium(Operator):
    def __init__(self, page):
        self._page = page

    def open(self, address):
        visit(self._page, address)

    def back(self):
        self._page.go_back()

    def click_at(self, path, times):
        self._find(path).click(click_count=times, delay=20 * (times - 1))

    def type_at(self, path, text):
        self._find(path).clear()
        self._find(path).press_sequentially(text)

    def wait_for(self, path):
        self._find(path).wait_for()

    def _find(self, path):
        return self._page.locator(f"xpath={path}").first


class InFirefox(Operator):
    def __init__(self, firefox, geckodriver, link):
        from selenium import webdriver

        options = webdriver.FirefoxOptions()
        options.binary_location = firefox
        options.add_argument("-headless")
        for name, value in _QUIET_FIREFOX.items():
            options.set_preference(name, value)
        environment = os.environ | {"MOZ_CRASHREPORTER_DISABLE": "1"}
        service = webdriver.FirefoxService(geckodriver, env=environment)
        self._driver, self._base = webdriver.Firefox(options, service), link.partition("/?")[0]
        self._actions = lambda: webdriver.ActionChains(self._driver, duration=0)
        self._driver.implicitly_wait(PATIENCE)
        self._driver.set_window_size(1280, 900)
        self._driver.get(link)

    def close(self):
        self._driver.quit()

    def open(self, address):
        self._driver.get(self._base + address)

    def back(self):
        self._driver.back()

    def click_at(self, path, times):
        element = self.wait_for(path)
        self._driver.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", element)
        actions = self._actions().click(element)
        (actions.pause(0.05).click() if times == 2 else actions).perform()

    def type_at(self, path, text):
        field = self.wait_for(path)
        field.clear()
        field.send_keys(text.replace("\n", _ENTER))

    def wait_for(self, path):
        return self._driver.find_element("xpath", path)
