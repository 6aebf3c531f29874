// Builds the side panel. Text from the model only ever becomes text nodes, never markup.

// In the order of ViewColor, which also indexes a box's `costs` and `styles`.
const colorNames = ["Type", "Multiply-adds", "Measured time", "Predicted time"];
const mostListed = 200;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const row = (left, right) => element("div", "row", typeof left === "string" ? element("span", "", left) : left, element("span", "", right));
const section = (heading, parts) => (parts.length ? [element("h3", "", heading), ...parts] : []);
const count = (number) => number.toLocaleString("en-US");
const rounded = (number) => (number === null ? "too large" : String(Number(number.toPrecision(4))));
const sizeOf = ({ shape }) => shape.reduce((product, size) => product * size, 1);
const totalCost = (boxes, color) => boxes.reduce((sum, box) => sum + box.costs[color], 0);

function tensorText({ dtype, shape }) {
  return `${dtype} [${shape ? shape.map((size) => (size < 0 ? "?" : size)).join(", ") : "..."}]`;
}

function linkTo(box, words = box.name) {
  const link = element("button", "link", words);
  link.dataset.box = box.index;
  return link;
}

function costText(boxes, box, color) {
  const share = (100 * box.costs[color]) / totalCost(boxes, color);
  return `${color === 1 ? count(box.costs[color]) : box.styles[color][2]} (${share.toFixed(1)}%)`;
}

function summaryPanel(data, { boxes }, color) {
  const ranking = color || 1;
  const costly = boxes.filter((box) => box.costs[ranking] > 0).sort((a, b) => b.costs[ranking] - a.costs[ranking]);
  const times = [2, 3].filter((kind) => totalCost(boxes, kind) > 0);
  const blockers = boxes.filter((box) => box.blocker).slice(0, mostListed);
  return [
    element("h2", "", data.title),
    ...data.facts.map(([heading, fact]) => row(heading, fact)),
    ...times.map((kind) => row(colorNames[kind], `${rounded(totalCost(boxes, kind))} ms`)),
    ...section("What stops it running", blockers.map((box) => element("p", "blocker", linkTo(box), ": ", box.blocker))),
    ...section("Notes", data.notes.map((note) => element("p", "", note))),
    ...section(`Most ${colorNames[ranking]}`, costly.slice(0, 12).map((box) => row(linkTo(box), costText(boxes, box, ranking)))),
    element("h3", "", "Moving about"),
    element("p", "quiet", "Drag or scroll to pan. Pinch, or scroll with Ctrl, to zoom. Click a layer for its details."),
  ];
}

function searchPanel(found) {
  return [
    element("h2", "", `${count(found.length)} found`),
    ...(found.length ? [element("p", "quiet", "Enter goes to the next.")] : []),
    ...found.slice(0, mostListed).map((box) => row(linkTo(box), box.type)),
  ];
}

function weightParts(weight) {
  const head = [element("h4", "", weight.name), row("Shape", tensorText(weight))];
  if (!weight.statistics) return [...head, row("Values", "not in the file")];
  const { least, most, mean, deviation, zeros, notFinite, histogram } = weight.statistics;
  if (sizeOf(weight) === 1 && !notFinite) return [...head, row("Value", rounded(least))];
  const bars = histogram.map((height) => {
    const bar = element("div", "");
    bar.style.height = height ? `max(1px, ${(100 * height) / Math.max(...histogram)}%)` : "0";
    return bar;
  });
  return [
    ...head,
    ...(least < most ? [element("div", "histogram", ...bars)] : []),
    row("Range", `${rounded(least)} to ${rounded(most)}`),
    row("Mean, deviation", `${rounded(mean)}, ${rounded(deviation)}`),
    ...(zeros ? [row("Zeros", `${count(zeros)} of ${count(sizeOf(weight))}`)] : []),
    ...(notFinite ? [element("p", "blocker", `${count(notFinite)} values are NaN or infinite`)] : []),
  ];
}

// A long value, such as an initialiser's whole configuration, is folded.
function settingValue(value) {
  const words = typeof value === "string" ? value : JSON.stringify(value);
  if (words.length <= 48) return words;
  return element("details", "", element("summary", "", String(value.class_name ?? `${words.slice(0, 16)}…`)), words);
}

function settingRows(text) {
  let settings;
  try {
    settings = JSON.parse(text);
  } catch {
    // Python writes NaN and Infinity, which are not JSON.
    return [element("p", "", text)];
  }
  return Object.entries(settings ?? {})
    .filter(([, value]) => value !== null)
    .map(([key, value]) => row(key, settingValue(value)));
}

function boxPanel({ boxes, arrows }, box) {
  const sources = arrows.filter(([, , to]) => to === box.index).slice(0, mostListed);
  const readers = arrows.filter(([from]) => from === box.index).slice(0, mostListed);
  const parameters = box.weights.reduce((sum, weight) => sum + sizeOf(weight), 0);
  return [
    element("h2", "", box.name),
    ...(box.blocker ? [element("p", "blocker", box.blocker)] : []),
    row("Type", box.type),
    ...(parameters ? [row("Parameters", count(parameters))] : []),
    ...[1, 2, 3].filter((kind) => box.costs[kind] > 0).map((kind) => row(colorNames[kind], costText(boxes, box, kind))),
    ...section("Inputs", sources.map(([from, output]) => {
      const tensor = boxes[from].outputs[output];
      return row(linkTo(boxes[from], tensor.name), tensorText(tensor));
    })),
    ...section("Outputs", box.outputs.map((tensor) => row(tensor.name, tensorText(tensor)))),
    ...section("Read by", readers.map(([, , to]) => row(linkTo(boxes[to]), boxes[to].type))),
    ...section("Weights", box.weights.flatMap(weightParts)),
    ...section("Attributes", settingRows(box.settings)),
  ];
}
