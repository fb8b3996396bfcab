const template = JSON.parse(document.getElementById("template").textContent);
for (const element of document.querySelectorAll(".figure")) {
  const { data, layout } = JSON.parse(element.firstElementChild.textContent);
  const sized = { ...layout, template, height: element.clientHeight, width: element.clientWidth, dragmode: false };
  Plotly.newPlot(element, data, sized, { displayModeBar: false, showSendToCloud: false, showTips: false });
}

// On paper nothing can be unfolded, so each finding's first example is shown whole.
addEventListener("beforeprint", () => {
  for (const example of document.querySelectorAll(".example:first-of-type")) example.open = true;
});
