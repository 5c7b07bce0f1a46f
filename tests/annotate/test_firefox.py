"""The offline page and the served page, in Firefox, which is driven through its own Marionette."""

import json
import shutil
import socket
import subprocess

import pytest
from served import Server, eventually

marionette = pytest.importorskip("marionette_driver")
QUIET = {"network.proxy.type": 1, "network.dns.disabled": True, "media.gmp-manager.updateEnabled": False}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    profile = tmp_path_factory.mktemp("firefox")
    settings = QUIET | {"marionette.port": port, "browser.download.folderList": 2, "browser.download.dir": str(profile)}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in settings.items()))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            driver = marionette.marionette.Marionette("127.0.0.1", port)
            driver.start_session(timeout=120)
            yield driver, profile
        finally:
            process.terminate()


def shown(driver, selector):
    element = driver.find_element("css selector", selector)
    eventually(element.is_displayed)
    return element


def correct(driver):
    """Toggles the first gap and accepts the row. Gives the gap, and whether it is now a break."""
    shown(driver, "#row")
    gap = shown(driver, ".gap")
    gap.click()
    gap_and_state = int(gap.get_attribute("data-gap")), gap.get_attribute("aria-checked") == "true"
    gap.send_keys(marionette.keys.Keys.ENTER)
    return gap_and_state


def has(label, at, is_break):
    return (label[at + 1] == "|") == is_break


def test_a_renamed_page_goes_on_from_its_saved_file(firefox, team, tmp_path):
    (driver, downloads) = firefox
    team = team(team=["a"], n=4, checks=0, batch_format="html")
    batch = team.round()["batch"]
    driver.navigate(f"file://{batch}")
    correction = correct(driver)
    shown(driver, "#save").click()
    [path] = eventually(lambda: [download for download in downloads.glob("answers-*.jsonl") if download.stat().st_size])
    driver.navigate(f"file://{shutil.copy(batch, tmp_path / 'renamed.html')}")
    shown(driver, "#load")
    driver.execute_script("document.getElementById('file').hidden = false")
    driver.find_element("id", "file").send_keys(str(path))
    eventually(lambda: shown(driver, "#count").text.startswith("1 of"))
    team.campaign.ingest(path)
    assert [has(label, *correction) for label in team.labels().values()] == [True]


def test_the_served_page_saves_an_answer(firefox, team):
    (driver, _) = firefox
    team = team(team=["a"], n=4, checks=0)
    team.round()
    server = Server(team.location)
    try:
        driver.navigate(server.links["a"])
        correction = correct(driver)
        assert [has(label, *correction) for label in eventually(team.labels).values()] == [True]
    finally:
        server.stop(kill=True)
