"""Read an open report as its reader would."""


def settle(page):
    page.locator("[aria-busy=true]").wait_for(state="detached")


def questions(page):
    settle(page)
    return page.locator(".question").all_text_contents()


def cards(page, position=0):
    """Open a question, and give its responses."""
    settle(page)
    page.locator(".entry > summary").nth(position).click()
    found = page.locator(".entry").nth(position).locator(".response")
    found.first.wait_for()
    return found


def choose(page, name, option):
    page.locator("#browser").get_by_label(name, exact=True).select_option(label=option)
    return questions(page)


def texts(found):
    """The visible text of each element, on one line."""
    return [" ".join(text.split()) for text in found.all_inner_texts()]


def charts(page, within="main"):
    """For each chart, the label and the data of each of its series."""
    series = "({label, data}) => ({label, data})"
    found = page.locator(f"{within} canvas")
    return found.evaluate_all(f"all => all.map(it => Chart.getChart(it).data.datasets.map({series}))")
