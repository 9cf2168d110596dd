// Drawing the map, and finding what lies under the pointer.

const INK = "#1f2933", REACH_PIXELS = 14, MOST_TAILS = 500;
const CORNERS = { triangle: [[-1, 1], [0, -1], [1, 1]], diamond: [[-1, 0], [0, -1], [1, 0], [0, 1]] };
// By stage. A claim is drawn where the courier has to go next.
const CLAIM_MARKS = [
  { label: "not ready", colour: "#c2ad86", shape: "diamond", end: "source" },
  { label: "needs a courier", colour: "#d1403f", shape: "triangle", end: "source" },
  { label: "awaiting pickup", colour: "#b7791f", shape: "square", end: "source" },
  { label: "awaiting drop-off", colour: "#6f9bcb", shape: "ring", end: "destination" },
];

class MapPainter {
  constructor(view, { streets, crossing }) {
    Object.assign(this, { view, streets, backdrop: document.createElement("canvas") });
    this.tailSeconds = crossing / 16;
  }

  // What changes only with the view or the run: streets, sources and the scale.
  prepare(run) {
    const { view } = this;
    view.measure();
    const pen = (this.pen = fitCanvas(this.backdrop, view.width, view.height));
    const fleet = range(0, run.couriers.id.length);
    const streets = this.streets
      ? [this.streets.x.map((x, row) => (x === null ? null : [x, this.streets.y[row]]))]
      : fleet.map((courier) => run.route(courier, 0, run.end));
    this.lines(streets, "#d3d9e0", Math.min(3, 0.7 + 0.25 * view.zoom));
    this.marks(run.claims.id.map((_, claim) => run.place(claim, "source")), "dot", "#d3d9e0", 2);

    const most = 120 / view.scale, power = 10 ** Math.floor(Math.log10(most));
    const metres = power * [5, 2, 1].find((step) => step * power <= most);
    pen.fillStyle = "#616e7c";
    pen.font = "12px system-ui, sans-serif";
    pen.fillRect(16, view.height - 14, metres * view.scale, 2);
    pen.fillText(distance(metres) + (view.zoom > 1 ? " · zoomed in" : ""), 16, view.height - 20);
    this.pen = fitCanvas(view.canvas, view.width, view.height);
  }

  draw(run, snapshot, chosen) {
    const { pen, view } = this, { now } = snapshot;
    const fleet = snapshot.couriers.flat().length;
    const room = Math.sqrt((view.width * view.height * view.zoom) / (fleet + 1));
    const radius = Math.max(2.2, Math.min(6, room / 12));
    pen.clearRect(0, 0, view.width, view.height);
    pen.drawImage(this.backdrop, 0, 0, view.width, view.height);

    pen.globalAlpha = chosen ? 0.12 : 0.35;
    const since = Math.max(0, now - this.tailSeconds);
    (fleet > MOST_TAILS ? [] : snapshot.couriers).forEach((couriers, activity) => {
      const tails = couriers.map((courier) => run.route(courier, since, now));
      this.lines(tails, run.activities[activity].colour, radius / 2);
    });
    pen.globalAlpha = chosen ? 0.35 : 1;
    const claimMarks = (stage) => {
      const { shape, colour, end } = CLAIM_MARKS[stage];
      const places = snapshot.claims[stage].map((claim) => run.place(claim, end));
      this.marks(places, shape, colour, radius * (stage === UNASSIGNED ? 1.1 : stage === PREPARING ? 0.9 : 0.65));
    };
    [PREPARING, ABOARD, ASSIGNED].forEach(claimMarks);
    for (const activity of range(0, run.activities.length).reverse()) {
      const places = snapshot.couriers[activity].map((courier) => run.position(courier, now));
      this.marks(places, "dot", "white", radius + 1);
      this.marks(places, "dot", run.activities[activity].colour, radius);
    }
    claimMarks(UNASSIGNED);
    pen.globalAlpha = 1;
    if (chosen?.kind === "claim") this.highlightClaim(run, chosen.row, now);
    if (chosen?.kind === "courier") this.highlightCourier(run, chosen.row, now, 0, run.end);
  }

  highlightClaim(run, claim, now) {
    const { courier, played, last_assigned, ended } = run.claims;
    const ends = { pickup: run.place(claim, "source"), "drop-off": run.place(claim, "destination") };
    this.lines([Object.values(ends)], INK, 1, [2, 5]);
    if (played[claim] && courier[claim] >= 0) {
      this.highlightCourier(run, courier[claim], now, last_assigned[claim], ended[claim]);
    }
    for (const [name, place] of Object.entries(ends)) {
      this.marks([place], name === "pickup" ? "square" : "ring", INK, 6);
      this.label(place, name, 22);
    }
  }

  highlightCourier(run, courier, now, from, until) {
    const reached = Math.max(from, Math.min(until, now)), place = run.position(courier, now);
    this.lines([run.route(courier, reached, until)], "#a9c4e2", 2);
    this.lines([run.route(courier, from, reached)], "#2166ac", 2.2);
    this.marks([place], "dot", INK, 9);
    this.marks([place], "dot", run.activities[run.activity(courier, now)]?.colour ?? "white", 7);
    this.label(place, run.couriers.id[courier], -14);
  }

  // The courier or open claim nearest to a pixel, if any is within reach.
  find(run, snapshot, pixel, reach = REACH_PIXELS) {
    let found = null, least = reach;
    const consider = (kind, row, place) => {
      const [left, top] = this.view.toPixels(place);
      const gap = Math.hypot(left - pixel[0], top - pixel[1]);
      if (gap < least - 0.5) [found, least] = [{ kind, row }, gap];
    };
    for (const row of snapshot.couriers.flat()) {
      consider("courier", row, run.position(row, snapshot.now));
    }
    CLAIM_MARKS.forEach(({ end }, stage) => {
      for (const row of snapshot.claims[stage]) consider("claim", row, run.place(row, end));
    });
    return found;
  }

  // A null among a line's places lifts the pen.
  lines(lines, colour, width, dashes = []) {
    const { pen } = this;
    pen.beginPath();
    for (const places of lines) {
      places.forEach((place, index) => {
        if (place) pen[places[index - 1] ? "lineTo" : "moveTo"](...this.view.toPixels(place));
      });
    }
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.setLineDash(dashes);
    pen.stroke();
    pen.setLineDash([]);
  }

  marks(places, shape, colour, radius) {
    const { pen } = this;
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: radius > 4 ? 2 : 1.2 });
    for (const place of places) {
      const [x, y] = this.view.toPixels(place);
      pen.beginPath();
      if (shape === "square") pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
      else if (shape in CORNERS) for (const [dx, dy] of CORNERS[shape]) pen.lineTo(x + dx * radius, y + dy * radius);
      else pen.arc(x, y, radius, 0, 2 * Math.PI);
      if (shape === "square" || shape === "ring") pen.stroke();
      else pen.fill();
    }
  }

  label(place, text, below) {
    const { pen } = this, [x, y] = this.view.toPixels(place);
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center" });
    Object.assign(pen, { fillStyle: INK, strokeStyle: "white", lineWidth: 4 });
    // At the top or bottom of the map it goes on the other side of its mark.
    const baseline = y + below > this.view.height - 4 ? y - 14 : y + below < 12 ? y + 22 : y + below;
    pen.strokeText(text, x, baseline, 200);
    pen.fillText(text, x, baseline, 200);
  }
}
