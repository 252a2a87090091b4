// Where the menu doesn't fit, arrows show that it scrolls.

const menu = document.querySelector(".top nav");

function showMenuArrows() {
  const hidden = menu.scrollWidth - menu.clientWidth;
  byId("menu-back").hidden = menu.scrollLeft < 2;
  byId("menu-on").hidden = menu.scrollLeft > hidden - 2;
}

byId("menu-back").addEventListener("click", () => menu.scrollBy(-0.7 * menu.clientWidth, 0));
byId("menu-on").addEventListener("click", () => menu.scrollBy(0.7 * menu.clientWidth, 0));
menu.addEventListener("scroll", showMenuArrows);
addEventListener("resize", showMenuArrows);
showMenuArrows();
