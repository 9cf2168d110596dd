// A wide table is stacked where it would not fit its card.

for (const table of document.querySelectorAll("table.wide")) {
  const card = table.parentElement;
  let width = 0;
  const fit = () => {
    if (width === card.offsetWidth) return;
    width = card.offsetWidth;
    table.classList.remove("stacked");
    table.classList.toggle("stacked", card.scrollWidth > card.clientWidth);
  };
  fit();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(card);
}
