// What the reader has chosen is kept in the address, as #section?name=value, so that links, reload and Back work.

function parseAddress(hash) {
  const [section, ...query] = hash.replace(/^#/, "").split("?");
  return { section, choices: new URLSearchParams(query.join("?")) };
}

let address = parseAddress(location.hash);

/** Change some choices. A list gives a name several values, and an empty value removes it. */
function record(changes, { section = address.section, replace = false } = {}) {
  const choices = new URLSearchParams(address.choices);
  for (const [name, values] of Object.entries(changes)) {
    choices.delete(name);
    for (const value of [values].flat()) if (value) choices.append(name, value);
  }
  choices.sort();
  if (section === address.section && `${choices}` === `${address.choices}`) return;
  address = { section, choices };
  const url = Object.assign(new URL(location), { hash: `${choices}` ? `${section}?${choices}` : section });
  try {
    history[replace ? "replaceState" : "pushState"]({ recorded: true }, "", url);
  } catch {
    // A sandboxed frame has no history to write to. The page works without it.
  }
}

/** Have every script show what the address says. `scroll` is false where the browser restores the position itself. */
function followAddress(scroll) {
  if (scroll) byId(address.section)?.scrollIntoView();
  document.dispatchEvent(new CustomEvent("addresschange", { detail: { scroll } }));
}

addEventListener("popstate", (event) => {
  address = parseAddress(location.hash);
  followAddress(!event.state?.recorded);
});

// A link to a section keeps every choice. A link with choices of its own keeps only the theme.
document.addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { section, choices } = parseAddress(link.getAttribute("href"));
  const replaced = `${choices}`
    ? [...address.choices.keys(), ...choices.keys()].filter((name) => name !== "theme")
    : [];
  record(Object.fromEntries(replaced.map((name) => [name, choices.getAll(name)])), { section });
  // The keyboard goes on from the section, as it does after a plain link.
  byId(section)?.setAttribute("tabindex", -1);
  byId(section)?.focus({ preventScroll: true });
  followAddress(true);
});
