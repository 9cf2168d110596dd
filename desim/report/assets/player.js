// The controls, and what ties them to the map and the panel.

// At the speed it starts with, crossing the map and the whole replay take at least so long.
const CROSSING_SECONDS = 8, REPLAY_SECONDS = 20, LOAD_STEPS = 120;
// A chosen claim or courier is shown with at least this share of the map's side around it.
const SURROUNDINGS = 0.35;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Player {
  constructor(data) {
    Object.assign(this, { data, chosen: null, following: false, frame: null });
    this.runs = data.runs.map((tables) => new Run(tables, data.end));
    this.panel = new Panel(byId("panel"), this);
    this.view = new View(byId("map"), data.bounds, {
      onChange: () => this.repaint(),
      onMove: () => (this.following = false),
      onClick: (pixel) => this.choose(this.under(pixel)),
      onHover: (pixel) => {
        const found = this.under(pixel);
        byId("map").classList.toggle("pointing", Boolean(found));
        byId("map").title = found ? `${found.kind} ${this.run[`${found.kind}s`].id[found.row]}` : "";
      },
    });
    this.painter = new MapPainter(this.view, data);

    const fastest = Math.min(data.crossing / CROSSING_SECONDS, (data.end - data.start) / REPLAY_SECONDS);
    for (const option of byId("speed").options) option.selected = option.value <= fastest;
    Object.assign(byId("time"), { min: data.start, max: data.end });
    byId("time").oninput = () => this.seek(byId("time").valueAsNumber);
    byId("play").onclick = () => this.toggle();
    byId("zoom-in").onclick = () => this.view.zoomBy(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.view.zoomBy(1 / ZOOM_STEP);
    byId("zoom-home").onclick = () => this.showAll();
    byId("find").oninput = () => this.choose(null);
    bindKeys(this);
    for (const tab of document.querySelectorAll("[data-show]")) {
      tab.onclick = () => this.show(Number(tab.dataset.show));
    }

    // Open as the first rush builds up: there is something to see, and more to come.
    const [first] = this.runs, load = this.load(first), most = Math.max(...load);
    this.now = this.timeOfStep(load.findIndex((open) => open >= most / 2));
    byId("replay").hidden = false;
    const played = range(0, first.claims.id.length).filter((row) => first.claims.played[row]);
    this.view.frameMost(played.flatMap((row) => [first.place(row, "source"), first.place(row, "destination")]));
    this.usualZoom = this.view.zoom;
    this.show(0);
    new ResizeObserver(() => byId("map").clientWidth && this.repaint()).observe(byId("map"));
  }

  // Switch to another dispatcher's run, keeping the time and the claim or courier in view.
  show(index) {
    const { chosen } = this, table = `${chosen?.kind}s`;
    const row = chosen ? this.runs[index][table].id.indexOf(this.run[table].id[chosen.row]) : -1;
    this.run = this.runs[index];
    this.chosen = row < 0 ? null : { kind: chosen.kind, row };
    for (const part of document.querySelectorAll("[data-run]")) part.hidden = part.dataset.run != index;
    for (const tab of document.querySelectorAll("[data-show]")) {
      tab.setAttribute("aria-pressed", tab.dataset.show == index);
    }
    const keys = (id, title, marks) => {
      const numbers = marks.map(() => element("b", {}));
      const entries = marks.map((mark, at) =>
        element("li", {}, mark.colour && swatch(mark), `${mark.label} `, numbers[at]));
      byId(id).replaceChildren(element("li", {}, title), ...entries);
      return numbers;
    };
    const outcomes = [{ label: "delivered" }, { label: "cancelled" }];
    this.counters = {
      couriers: keys("courier-counts", "Couriers", this.run.activities),
      claims: keys("claim-counts", "Claims", [...CLAIM_MARKS, ...outcomes]),
    };
    this.drawLoad();
    this.panel.show(byId("find").value.trim());
    if (this.chosen && this.following) this.frameChosen();
    this.repaint();
  }

  // The courier or claim at a pixel of the map.
  under(pixel, reach) {
    return this.painter.find(this.run, this.snapshot, pixel, reach);
  }

  covers(time) {
    return this.data.start <= time && time <= this.data.end;
  }

  // Show its history, and keep it in sight from now on. The view that it was given goes with it.
  choose(chosen) {
    const left = this.chosen;
    if (!chosen && this.following && this.viewBefore) Object.assign(this.view, this.viewBefore);
    if (!chosen) this.viewBefore = null;
    [this.chosen, this.following] = [chosen, Boolean(chosen)];
    this.panel.show(byId("find").value.trim(), left);
    if (left || chosen) this.repaint();
  }

  // Choose it, and go to a time and a place at which it can be seen.
  visit(chosen) {
    const { run, now } = this, { kind, row } = chosen;
    if (kind === "courier" && run.activity(row, now) < 0) {
      this.now = run.states.start[run.rowsOf(run.states, row)[0]] ?? now;
    } else if (kind === "claim" && run.claims.played[row]) {
      const { created, ended } = run.claims;
      if (now < created[row] || now > ended[row]) this.now = Math.max(this.data.start, created[row]);
    }
    this.frameChosen(chosen);
    this.choose(chosen);
  }

  frameChosen(chosen = this.chosen) {
    const { run, view, now } = this, { kind, row } = chosen, places = [run.whereabouts(chosen, now)];
    if (kind === "claim") {
      const { played, courier, last_assigned, ended } = run.claims;
      const driven = played[row] && courier[row] >= 0 ? run.route(courier[row], last_assigned[row], ended[row]) : [];
      places.push(run.place(row, "source"), run.place(row, "destination"), ...driven);
    }
    this.viewBefore ??= { zoom: view.zoom, centre: view.centre };
    const { west, east, south, north } = this.data.bounds;
    view.frame(places, { leastMetres: (SURROUNDINGS * Math.min(east - west, north - south)) / this.usualZoom });
  }

  showAll() {
    this.view.zoom = 1;
    this.repaint();
  }

  repaint() {
    this.painter.prepare(this.run);
    this.seek(this.now);
  }

  seek(time) {
    const now = (this.now = Math.max(this.data.start, Math.min(this.data.end, time)));
    if (this.following && this.chosen && this.view.keepInSight(this.run.whereabouts(this.chosen, now))) {
      this.painter.prepare(this.run);
    }
    this.snapshot = this.run.snapshot(now);
    this.painter.draw(this.run, this.snapshot, this.chosen);
    this.panel.follow(now);
    byId("time").value = now;
    byId("time").ariaValueText = byId("clock").value = this.clock(now);
    for (const [table, numbers] of Object.entries(this.counters)) {
      numbers.forEach((number, at) => (number.textContent = count(this.snapshot[table][at].length)));
    }
  }

  toggle() {
    if (this.frame === null) this.play();
    else this.pause();
  }

  play() {
    if (this.now >= this.data.end) this.seek(this.data.start);
    byId("play").textContent = "Pause";
    let before = null;
    const advance = (stamp) => {
      // A hidden tab gets no frames, and should not leap ahead on its return.
      const seconds = Math.min(0.25, (stamp - (before ?? stamp)) / 1000);
      before = stamp;
      this.seek(this.now + seconds * byId("speed").value);
      if (this.now < this.data.end) this.frame = requestAnimationFrame(advance);
      else this.pause();
    };
    this.frame = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    byId("play").textContent = "Play";
  }

  clock(time) {
    return dayAndTime(this.data, time).filter(Boolean).join(" ");
  }

  timeOfStep(step) {
    return this.data.start + ((this.data.end - this.data.start) * step) / LOAD_STEPS;
  }

  // At evenly spaced times, the claims that are ready or assigned, and still open.
  load({ claims: { played, created, ready, assigned, ended } }) {
    const since = created.map((time, row) => Math.max(time, Math.min(ready[row] ?? Infinity, assigned[row] ?? Infinity)));
    return range(0, LOAD_STEPS + 1).map((step) => {
      const time = this.timeOfStep(step);
      return played.reduce((open, counts, row) => open + (counts && since[row] <= time && time <= ended[row]), 0);
    });
  }

  drawLoad() {
    const load = this.load(this.run), most = Math.max(1, ...load), [width, height] = [720, 30];
    const pen = fitCanvas(byId("load"), width, height);
    pen.moveTo(0, height);
    load.forEach((open, step) => pen.lineTo((width * step) / LOAD_STEPS, height * (1 - open / most)));
    pen.lineTo(width, height);
    pen.fillStyle = "#d6e4f3";
    pen.fill();
  }
}

window.replay = new Player(await unpack(byId("replay-data").textContent));
