// The rows of a sweep or a search can be put in the order of any column.

for (const table of document.querySelectorAll(":is(.cells, .trials) table")) {
  const [body] = table.tBodies, heads = [...table.tHead.rows[0].cells];
  for (const head of heads) {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    button.addEventListener("click", () => {
      const way = head.ariaSort === "ascending" ? -1 : 1;
      const text = (row) => row.cells[head.cellIndex].textContent;
      const amount = (row) => parseFloat(text(row).replaceAll(",", ""));
      const order = (a, b) =>
        isNaN(amount(a)) - isNaN(amount(b)) || way * (amount(a) - amount(b) || text(a).localeCompare(text(b)));
      body.append(...[...body.rows].sort(order));
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = way > 0 ? "ascending" : "descending";
    });
  }
}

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
