// Every script here is joined into one module, in the order that html.py lists them.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An element whose string children are text nodes, so that users' text is never parsed as markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child));
  return node;
}

/** What html.py tells the scripts: the header of each payload, and each system's short name. */
const { groups, pool: poolHeader, names } = JSON.parse(byId("index").textContent);
const shortNames = new Map(names);
const shortName = (system) => shortNames.get(system) ?? system;
