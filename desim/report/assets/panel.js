// The side panel. Ids only ever enter the page as text nodes.

const MOST_LISTED = 8, MOST_FOUND = 30, MOST_STOPS = 400;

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

class Panel {
  constructor(home, player) {
    Object.assign(this, { home, player, moments: [] });
  }

  show(query) {
    const { run, chosen } = this.player;
    this.moments = [];
    const back = element("button", { onclick: () => this.player.choose(null) }, "← Overview");
    if (chosen) this.home.replaceChildren(back, ...this[chosen.kind](run, chosen.row));
    else this.home.replaceChildren(...(query ? this.matches(run, query) : this.overview(run)));
    this.home.scrollTop = 0;
  }

  // Dim what has not happened yet.
  follow(now) {
    for (const [time, entry] of this.moments) entry.classList.toggle("ahead", time > now);
  }

  link(kind, row) {
    if (row < 0) return `a ${kind} outside the replay`;
    const onclick = () => this.player.choose({ kind, row }, true);
    return element("button", { onclick }, this.player.run[`${kind}s`].id[row]);
  }

  history(title, events) {
    const happened = events.filter(([time]) => time !== null).sort((a, b) => a[0] - b[0]);
    return section(title, happened.map(([time, ...words]) => {
      const when = element("button", { onclick: () => this.player.seek(time) }, this.player.clock(time));
      const entry = line(when, words);
      this.moments.push([time, entry]);
      return entry;
    }), "history");
  }

  overview({ claims }) {
    const all = range(0, claims.id.length);
    const taken = (claim) => claims.ended[claim] - claims.created[claim];
    const list = (title, keep, describe) => {
      const kept = all.filter(keep).sort((a, b) => taken(b) - taken(a));
      const lines = kept.slice(0, MOST_LISTED).map((row) => line(this.link("claim", row), describe(row)));
      const cut = kept.length > MOST_LISTED ? `, of ${count(kept.length)}` : "";
      return section(title + cut, lines);
    };
    const open = (row) => claims.delivered[row] === null && claims.cancelled[row] === null;
    return [
      ...list("Slowest deliveries", (row) => claims.delivered[row] !== null, (row) => duration(taken(row))),
      ...list("Cancelled", (row) => claims.cancelled[row] !== null, (row) => spoken(claims.reason[row])),
      ...list("Open at the end", open, (row) => `for ${duration(taken(row))}`),
      all.length ? "" : quiet("There are no claims."),
    ];
  }

  matches(run, query) {
    const found = ["claim", "courier"].flatMap((kind) =>
      run[`${kind}s`].id.flatMap((id, row) =>
        id.toLowerCase().includes(query.toLowerCase()) ? [{ kind, row, id }] : []));
    if (!found.length) return [quiet("No id in the replay contains that.")];
    found.sort((a, b) => a.id.length - b.id.length);
    const lines = found.slice(0, MOST_FOUND).map(({ kind, row }) => line(this.link(kind, row), kind));
    return section(`${count(found.length)} found`, lines);
  }

  claim(run, row) {
    const claim = Object.fromEntries(Object.entries(run.claims).map(([name, all]) => [name, all[row]]));
    const taken = duration(claim.ended - claim.created), moved = claim.last_assigned > claim.assigned;
    const late = claim.promised === null ? null : claim.ended - claim.promised;
    const promise = late === null ? "" : `, ${duration(Math.abs(late))} ${late > 0 ? "late" : "early"}`;
    const outcome = claim.status === "delivered"
      ? `Delivered in ${taken}${promise}.`
      : `${claim.status === "cancelled" ? "Cancelled" : "Still open"} after ${taken}: ${spoken(claim.reason)}.`;
    const courier = () => this.link("courier", claim.courier);
    const times = (number) => (number === 1 ? "once" : `${number} times`);
    const otherStops = claim.courier < 0 ? [] : this.stops(run, claim.courier, (leg) => {
      const { claim: other, served, finished } = run.legs;
      const meanwhile = finished[leg] >= claim.last_assigned && finished[leg] <= claim.ended;
      return served[leg] && other[leg] !== row && meanwhile;
    });
    return [
      element("h3", {}, "Claim ", claim.id),
      element("p", {}, outcome),
      quiet(
        `A trip of ${distance(claim.trip)}`,
        claim.ready > claim.created ? `, ready after ${duration(claim.ready - claim.created)}.` : ".",
        claim.refusals && ` Refused ${times(claim.refusals)}.`,
      ),
      ...breakdown("Where its time went", this.player.data.phases.map((phase, index) =>
        [phase, run.claims.seconds[index][row]])),
      ...this.history("History", [
        [claim.created, "Created"],
        moved ? [claim.assigned, "First assigned"] : [claim.assigned, "Assigned to ", courier()],
        [moved ? claim.last_assigned : null, `Moved ${times(claim.moves)}, last to `, courier()],
        [claim.ready > claim.created ? claim.ready : null, "Ready for pickup"],
        [claim.reached < claim.ended || claim.picked_up !== null ? claim.reached : null, "Courier at the source"],
        [claim.picked_up, element("b", {}, "Picked up")],
        ...otherStops,
        [claim.delivered, element("b", {}, "Delivered")],
        [claim.cancelled, element("b", {}, "Cancelled")],
        [claim.promised, "The promised time"],
      ]),
    ];
  }

  courier(run, row) {
    const { id, type, start, end, delivered, distance: metres, on_duty, busy, overtime } = run.couriers;
    const { states } = run, seconds = run.activities.map((activity) => [activity, 0]);
    for (const state of run.rowsOf(states, row)) {
      seconds[states.activity[state]][1] += states.end[state] - states.start[state];
    }
    const stops = this.stops(run, row, () => true);
    const facts = [
      `${count(delivered[row])} delivered`,
      distance(metres[row]),
      on_duty[row] > 0 && `${Math.round((100 * busy[row]) / on_duty[row])}% busy`,
      overtime[row] > 0 && `${duration(overtime[row])} overtime`,
    ];
    return [
      element("h3", {}, "Courier ", id[row]),
      element("p", {}, facts.filter(Boolean).join(", "), "."),
      quiet(new Set(type).size > 1 && `Type: ${type[row]}.`),
      ...breakdown("Where their time went", seconds),
      ...this.history("History", [
        [start[row], element("b", {}, "Shift starts")],
        ...stops.slice(0, MOST_STOPS),
        [stops[MOST_STOPS]?.[0] ?? null, `${count(stops.length - MOST_STOPS)} more stops`],
        [end[row], element("b", {}, "Shift ends")],
      ]),
    ];
  }

  stops(run, courier, keep) {
    const { kind, claim, served, departed, finished } = run.legs;
    return run.rowsOf(run.legs, courier).filter(keep).map((leg) => {
      const name = run.kinds[kind[leg]];
      if (name !== "pickup" && name !== "dropoff") {
        return [departed[leg], name === "reposition" ? "Repositions" : `Sets off: ${spoken(name)}`];
      }
      const deed = name === "pickup" ? "Picks up " : "Drops off ";
      if (served[leg]) return [finished[leg], deed, this.link("claim", claim[leg])];
      const cut = finished[leg] >= run.lastMoment && run.end <= this.player.data.end;
      return [finished[leg], cut ? "Still on the way to " : "Turns away from ", this.link("claim", claim[leg])];
    });
  }
}
