// Ties the controls, the drawings and the panel together.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [stage, panel, search] = ["stage", "panel", "search"].map(byId);

data.diagrams.forEach((diagram, place) => {
  diagram.svg = stage.children[place];
  diagram.paths = diagram.svg.querySelectorAll(".arrow");
  diagram.svg.querySelectorAll(".box").forEach((drawn, index) => {
    const box = Object.assign(diagram.boxes[index], { drawn, index });
    box.words = [box.name, box.type, ...[...box.outputs, ...box.weights].map(({ name }) => name)].join("\n").toLowerCase();
    drawn.dataset.box = index;
  });
});

let diagram;
let chosen = null;
let found = [];
const color = () => Number(byId("color").value);
const boxAt = (target) => diagram.boxes[target.closest("[data-box]")?.dataset.box] ?? null;
const camera = new Camera(stage, (target) => choose(boxAt(target)));

function choose(box) {
  chosen = box;
  for (const marked of stage.querySelectorAll(".chosen")) marked.classList.remove("chosen");
  box?.drawn.classList.add("chosen");
  diagram.arrows.forEach(([from, , to], index) => {
    if (from === box?.index || to === box?.index) diagram.paths[index].classList.add("chosen");
  });
  const isSearching = stage.classList.contains("searching");
  panel.replaceChildren(...(box ? boxPanel(diagram, box) : isSearching ? searchPanel(found) : summaryPanel(data, diagram, color())));
  panel.scrollTop = 0;
}

function visit(box) {
  if (!box) return;
  choose(box);
  camera.visit(box.drawn);
}

function paint() {
  for (const { drawn, styles } of diagram.boxes) {
    const [fill, textColor, costLabel] = styles[color()];
    drawn.setAttribute("fill", textColor);
    drawn.querySelector("rect").setAttribute("fill", fill);
    drawn.querySelector(".figure").textContent = costLabel;
  }
}

function find(words = search.value) {
  search.value = words;
  const wanted = words.trim().toLowerCase();
  for (const box of found) box.drawn.classList.remove("found");
  found = wanted ? diagram.boxes.filter((box) => box.words.includes(wanted)) : [];
  for (const box of found) box.drawn.classList.add("found");
  stage.classList.toggle("searching", wanted !== "");
  choose(null);
}

function showDiagram() {
  const name = chosen?.name;
  diagram = data.diagrams[byId("graph").value];
  stage.replaceChildren(diagram.svg);
  camera.show(diagram.svg, diagram.boxes[0]?.drawn);
  paint();
  find();
  visit(diagram.boxes.find((box) => box.name === name));
}

data.diagrams.forEach(({ boxes }, place) => {
  byId("graph").add(new Option(`${place ? "Simplified" : "Original"} (${count(boxes.length)})`, place, false, place === data.shown));
});
colorNames.forEach((name, kind) => {
  const option = new Option(name, kind, false, kind === data.color);
  option.disabled = kind > 1 && data.diagrams[0].boxes.every((box) => box.costs[kind] === null);
  if (option.disabled) option.text += ` (needs ${data.colorOptions[kind]})`;
  byId("color").add(option);
});
byId("home").textContent = data.title;

const keys = {
  "/": () => search.select(),
  "+": () => camera.zoom(1.4),
  "=": () => camera.zoom(1.4),
  "-": () => camera.zoom(1 / 1.4),
  0: () => camera.fit(),
  ArrowUp: () => camera.pan(0, 80),
  ArrowDown: () => camera.pan(0, -80),
  ArrowLeft: () => camera.pan(80, 0),
  ArrowRight: () => camera.pan(-80, 0),
};
byId("zoom-in").onclick = keys["+"];
byId("zoom-out").onclick = keys["-"];
byId("fit").onclick = keys[0];
byId("home").onclick = () => find("");
byId("graph").onchange = showDiagram;
byId("color").onchange = () => {
  paint();
  choose(chosen);
};
panel.onclick = (event) => visit(boxAt(event.target));
search.oninput = () => find();
search.onkeydown = (event) => {
  if (event.key === "Enter") visit(found.at(event.shiftKey ? Math.max(found.indexOf(chosen), 0) - 1 : (found.indexOf(chosen) + 1) % found.length));
};
document.onkeydown = (event) => {
  if (event.key === "Escape") find("");
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
};
showDiagram();
