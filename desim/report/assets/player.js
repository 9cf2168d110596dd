// The controls, and what ties them to the map and the panel.

// At the speed it starts with, crossing the map and the whole replay take at least so long.
const CROSSING_SECONDS = 8, REPLAY_SECONDS = 20, LOAD_STEPS = 120;
const byId = (id) => document.getElementById(id);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Player {
  constructor(data) {
    Object.assign(this, { data, chosen: null, frame: null });
    this.runs = data.runs.map((tables) => new Run(tables, data.end));
    this.panel = new Panel(byId("panel"), this);
    const under = (pixel) => this.painter.find(this.run, this.snapshot, pixel);
    this.view = new View(byId("map"), data.bounds, {
      onChange: () => this.repaint(),
      onClick: (pixel) => this.choose(under(pixel)),
      onHover: (pixel) => {
        const found = under(pixel);
        byId("map").classList.toggle("pointing", Boolean(found));
        byId("map").title = found ? `${found.kind} ${this.run[`${found.kind}s`].id[found.row]}` : "";
      },
    });
    this.painter = new MapPainter(this.view, data);

    const fastest = Math.min(data.crossing / CROSSING_SECONDS, (data.end - data.start) / REPLAY_SECONDS);
    for (const option of byId("speed").options) option.selected = option.value <= fastest;
    Object.assign(byId("time"), { min: data.start, max: data.end });
    byId("time").oninput = () => this.seek(byId("time").valueAsNumber);
    byId("play").onclick = () => (this.frame === null ? this.play() : this.pause());
    byId("zoom-in").onclick = () => this.view.zoomBy(1.6);
    byId("zoom-out").onclick = () => this.view.zoomBy(1 / 1.6);
    byId("find").oninput = () => this.choose(null);
    byId("find").onkeydown = ({ key }) => key === "Enter" && byId("panel").querySelector("li button")?.click();
    for (const tab of document.querySelectorAll("[data-show]")) {
      tab.onclick = () => this.show(Number(tab.dataset.show));
    }

    // Open where there is most to see.
    const load = this.load(this.runs[0]);
    this.now = this.timeOfStep(load.indexOf(Math.max(...load)));
    byId("replay").hidden = false;
    this.view.focusOn(this.runs[0].claims.destination_x, this.runs[0].claims.destination_y);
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
    this.repaint();
  }

  // With `bring`, also go to a time at which it can be seen.
  choose(chosen, bring = false) {
    this.chosen = chosen;
    this.panel.show(byId("find").value.trim());
    const { run, now } = this, row = chosen?.row;
    if (!bring) return this.seek(now);
    const [from, until] = chosen.kind === "claim"
      ? [run.claims.created[row], run.claims.ended[row]]
      : [run.couriers.start[row], run.activity(row, now) < 0 ? -Infinity : Infinity];
    this.seek(from <= now && now <= until ? now : from);
  }

  repaint() {
    this.painter.prepare(this.run);
    this.seek(this.now);
  }

  seek(time) {
    const now = (this.now = Math.max(this.data.start, Math.min(this.data.end, time)));
    this.snapshot = this.run.snapshot(now);
    this.painter.draw(this.run, this.snapshot, this.chosen);
    this.panel.follow(now);
    byId("time").value = now;
    byId("time").ariaValueText = byId("clock").value = this.clock(now);
    for (const [table, numbers] of Object.entries(this.counters)) {
      numbers.forEach((number, at) => (number.textContent = count(this.snapshot[table][at].length)));
    }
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
    const seconds = Math.round(time + this.data.clock), day = this.data.days[Math.floor(seconds / 86400)];
    const shown = new Date(seconds * 1000).toISOString().slice(11, 19);
    return day ? `${day} ${shown}` : shown;
  }

  timeOfStep(step) {
    return this.data.start + ((this.data.end - this.data.start) * step) / LOAD_STEPS;
  }

  // Open claims at evenly spaced times.
  load({ claims: { created, ended } }) {
    return range(0, LOAD_STEPS + 1).map((step) => {
      const time = this.timeOfStep(step);
      return created.reduce((open, since, row) => open + (since <= time && time <= ended[row]), 0);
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
