// The light or dark theme. It follows the operating system until the reader switches it.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const chosen = address.choices.get("theme");
  const theme = ["light", "dark"].includes(chosen) ? chosen : systemIsDark.matches ? "dark" : "light";
  if (theme === document.documentElement.dataset.theme) return;
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  document.dispatchEvent(new Event("themechange"));
}

/** A colour of report.css, resolved, since a canvas can't read CSS variables. */
function colour(name) {
  const probe = document.body.appendChild(element("span"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

byId("theme").addEventListener("click", () => {
  record({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  applyTheme();
});
systemIsDark.addEventListener("change", applyTheme);
document.addEventListener("addresschange", applyTheme);
applyTheme();
