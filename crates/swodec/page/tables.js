// Sorts the tables, and searches the console.

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sortBy(table, heading) {
  const body = table.tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, number: Number(cell.dataset.number), text: cell.textContent ?? "" };
  });
  const hasNumbers = keyed.some(({ number }) => !Number.isNaN(number));
  // The first click puts the greatest number first, or else the first name.
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : hasNumbers;
  const sign = isDescending ? -1 : 1;
  keyed.sort((a, b) => {
    if (!hasNumbers) return sign * a.text.localeCompare(b.text, "en", { numeric: true });
    const unknownLast = Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number));
    return unknownLast || sign * (a.number - b.number) || 0;
  });
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
  body.append(...keyed.map(({ row }) => row));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

const search = document.querySelector("input");
const count = document.querySelector("#text output");
if (search?.parentElement && count) {
  const lines = [...document.querySelectorAll(".console li")].map((item) => ({
    item,
    text: item.querySelector("span")?.textContent?.toLowerCase() ?? "",
  }));
  search.parentElement.hidden = false;
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    const found = lines.filter(({ item, text }) => !item.toggleAttribute("hidden", !text.includes(wanted)));
    count.textContent = wanted && `${found.length} of ${lines.length} lines`;
  });
}
