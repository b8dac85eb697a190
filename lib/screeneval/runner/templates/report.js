for (const paragraph of document.querySelectorAll("blockquote > p")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(paragraph); // so that Ctrl-C works where the browser refuses
    await navigator.clipboard.writeText(paragraph.innerText);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  paragraph.after(button);
}

function fit() {
  for (const frame of document.querySelectorAll(".scroll")) {
    const table = frame.firstElementChild;
    table.classList.remove("stacked");
    const heads = table.tHead ? table.tHead.rows[0].cells : [];
    if (frame.scrollWidth <= frame.clientWidth || table.querySelector("[rowspan], th[colspan]")) continue;
    for (const cell of table.querySelectorAll("td:not([colspan])")) cell.dataset.label = heads[cell.cellIndex]?.textContent ?? "";
    table.classList.add("stacked");
  }
}
fit();
addEventListener("resize", fit);
for (const contents of document.querySelectorAll(".contents")) contents.open = matchMedia("(min-width: 78rem)").matches;
