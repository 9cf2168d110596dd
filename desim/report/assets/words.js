// Small parts of the page. Ids only ever enter it as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const count = (number) => number.toLocaleString("en");
const swatch = ({ colour, shape }) => element("i", { style: `--colour: ${colour}`, className: shape ?? "" });
const line = (left, right) => element("li", {}, element("span", {}, left), element("span", {}, right));
const quiet = (...text) => element("p", { className: "quiet" }, ...text);
const spoken = (code) => code.replaceAll("_", " ");

function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 10800 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function distance(metres) {
  return metres < 1000 ? `${+metres.toPrecision(3)} m` : `${+(metres / 1000).toFixed(1)} km`;
}

function section(title, lines, className = "") {
  return lines.length ? [element("h4", {}, title), element("ul", { className }, lines)] : [];
}

// Parts are [{label, colour}, seconds].
function breakdown(title, parts) {
  parts = parts.filter(([, seconds]) => seconds > 0);
  const lines = parts.map(([part, seconds]) => line([swatch(part), part.label], duration(seconds)));
  const pieces = parts.map(([{ colour }, seconds]) =>
    element("span", { style: `--colour: ${colour}; flex: ${seconds}` }));
  const [heading, list] = section(title, lines, "breakdown");
  return heading ? [heading, element("div", { className: "bar" }, pieces), list] : [];
}

// The day, if the run names its days, and the time of day.
function dayAndTime({ clock, clockChanges, firstDay }, time) {
  const ahead = clockChanges.findLast(([at]) => Math.round(time) >= at)?.[1] ?? 0;
  const seconds = Math.round(time + clock + ahead), dated = /^\d{4}-/.test(firstDay);
  const stamp = new Date((dated ? Date.parse(firstDay) : 0) + 1000 * seconds).toISOString();
  const day = dated ? stamp.slice(0, 10) : firstDay && `day ${Math.floor(seconds / 86400) + 1}`;
  return [day, stamp.slice(11, 19)];
}
