// The side panel: lists of claims, or the history of the chosen claim or courier.

const MOST_LISTED = 8, MOST_FOUND = 30, MOST_STOPS = 400;
const ERRANDS = { reposition: "Repositions", pause: "Pauses", return: "Heads back to the depot", break: "Takes a break" };

class Panel {
  constructor(home, player) {
    Object.assign(this, { home, player, moments: [] });
  }

  // Redrawing removes the button that had the focus. It goes to the new heading or, on the way
  // back to a list, to the entry that was `left`.
  show(query, left = null) {
    const { run, chosen } = this.player, { home } = this, focused = home.contains(document.activeElement);
    [this.moments, this.links] = [[], new Map()];
    const back = element("button", { onclick: () => this.player.choose(null) }, query ? "← Results" : "← Overview");
    const parts = chosen ? [back, ...this[chosen.kind](run, chosen.row)]
      : query ? this.matches(run, query) : this.overview(run);
    home.replaceChildren(...parts.filter(Boolean));
    home.scrollTop = 0;
    const told = chosen ? "h3, h3 + p" : query ? "h4, p:first-child" : null;
    byId("said").textContent = told ? [...home.querySelectorAll(told)].map((part) => part.textContent).join(". ") : "";
    if (!focused) return;
    (home.querySelector("h3") ?? this.links.get(`${left?.kind} ${left?.row}`) ?? byId("find")).focus();
  }

  // Dim what has not happened yet.
  follow(now) {
    for (const [time, entry] of this.moments) entry.classList.toggle("ahead", time > now);
  }

  // One that the replay lacks has no row, and goes by its `id`.
  link(kind, row, id) {
    if (row < 0) return id;
    const onclick = () => this.player.visit({ kind, row });
    const button = element("button", { onclick }, this.player.run[`${kind}s`].id[row]);
    if (!this.links.has(`${kind} ${row}`)) this.links.set(`${kind} ${row}`, button);
    return button;
  }

  // A day is named once, above its events.
  history(events) {
    const happened = events.filter(([time]) => time !== null).sort((a, b) => a[0] - b[0]);
    let dayBefore = null;
    return section("History", happened.flatMap(([time, ...words]) => {
      const [day, clock] = dayAndTime(this.player.data, time), onclick = () => this.player.seek(time);
      const entry = line(this.player.covers(time) ? element("button", { onclick }, clock) : clock, words);
      const heading = day === dayBefore ? [] : [element("li", { className: "quiet" }, day)];
      dayBefore = day;
      this.moments.push([time, entry]);
      return [...heading, entry];
    }), "history");
  }

  overview({ claims, worst, whole }) {
    const taken = (row) => claims.ended[row] - (claims.slow_from ?? claims.created)[row];
    const took = (row) => (claims.deliver_after?.[row] ?? null) === null ? duration(taken(row))
      : taken(row) > 0 ? `${duration(taken(row))} past its window` : "scheduled";
    const list = (title, { rows, total }, describe) => section(
      total > rows.length ? `${title}, of ${count(total)}` : title,
      rows.map((row) => line(this.link("claim", row), describe(row))),
    );
    const played = range(0, claims.id.length).filter((row) => claims.played[row] && claims.delivered[row] !== null);
    const slowest = { rows: played.sort((a, b) => taken(b) - taken(a)).slice(0, MOST_LISTED), total: played.length };
    const scope = whole ? "" : " in the whole run";
    return [
      ...list(`Slowest deliveries${scope}`, worst.delivered, took),
      ...(whole ? [] : list("Slowest in the replay", slowest, took)),
      ...list(`Cancelled${scope}`, worst.cancelled, (row) => spoken(claims.reason[row])),
      ...list("Open at the end", worst.open, (row) => `for ${took(row)}`),
      !claims.id.length && quiet("There are no claims."),
    ];
  }

  // By a part of the id, or by "row 17" of the claims table.
  matches(run, query) {
    const wanted = query.toLowerCase(), inTable = Number(/^row *(\d+)$/.exec(wanted)?.[1]);
    const found = ["claim", "courier"].flatMap((kind) => {
      const { id: ids, row: tableRows } = run[`${kind}s`];
      return ids.flatMap((id, row) =>
        id.toLowerCase().includes(wanted) || tableRows?.[row] === inTable ? [{ kind, row, id }] : []);
    });
    const scope = !run.whole && quiet("Only the replay's part of the run is searched.");
    if (!found.length) return [quiet("No id in the replay contains that."), scope];
    found.sort((a, b) => a.id.length - b.id.length);
    const lines = found.slice(0, MOST_FOUND).map(({ kind, row }) => line(this.link(kind, row), kind));
    return [...section(`${count(found.length)} found`, lines), scope];
  }

  claim(run, row) {
    const claim = Object.fromEntries(Object.entries(run.claims).map(([name, all]) => [name, all[row]]));
    const taken = duration(claim.ended - claim.created), moved = claim.last_assigned > claim.assigned;
    const late = claim.promised === null ? null : claim.ended - claim.promised;
    const promise = late === null ? "" : `, ${duration(Math.abs(late))} ${late > 0 ? "late" : "early"}`;
    const opens = claim.deliver_after ?? null;
    const arrival = opens === null ? `in ${taken}` : `${duration(claim.ended - opens)} after its window opened`;
    const outcome = claim.status === "delivered"
      ? `Delivered ${arrival}${promise}.`
      : `${claim.status === "cancelled" ? "Cancelled" : "Still open"} after ${taken}: ${spoken(claim.reason)}.`;
    const courier = () => this.link("courier", claim.courier, claim.courier_id);
    const times = (number) => (number === 1 ? "once" : `${number} times`);
    const otherStops = claim.courier < 0 || !claim.played ? [] : this.stops(run, claim.courier, (leg) => {
      const { claim: other, served, finished } = run.legs;
      const meanwhile = finished[leg] >= claim.last_assigned && finished[leg] <= claim.ended;
      return served[leg] && other[leg] !== row && meanwhile;
    });
    return [
      element("h3", { tabIndex: -1 }, "Claim ", claim.id),
      element("p", {}, outcome),
      quiet(
        `A trip of ${distance(claim.trip)}`,
        claim.ready > claim.created ? `, ready after ${duration(claim.ready - claim.created)}.` : ".",
        claim.refusals && ` Refused ${times(claim.refusals)}.`,
        claim.row && ` Row\u00a0${claim.row} of the claims table.`,
      ),
      !claim.played && element("p", { className: "note" },
        "The replay does not cover this claim, so its courier's route and other stops are not shown. To see them, make a report with ",
        element("code", {}, this.optionsFor(claim)), "."),
      ...breakdown("Where its time went", this.player.data.phases.map((phase, index) =>
        [phase, run.claims.seconds[index][row]])),
      ...this.history([
        [claim.created, "Created"],
        moved ? [claim.assigned, "First assigned"] : [claim.assigned, "Assigned to ", courier()],
        [moved ? claim.last_assigned : null, `Moved ${times(claim.moves)}, last to `, courier()],
        [claim.ready > claim.created ? claim.ready : null, "Ready for pickup"],
        [claim.reached, "Courier at the source"],
        [claim.picked_up, element("b", {}, "Picked up")],
        ...otherStops,
        [claim.delivered, element("b", {}, "Delivered")],
        [claim.cancelled, element("b", {}, "Cancelled")],
        [opens, "The window opens"],
        [claim.promised, "The promised time"],
      ]),
    ];
  }

  optionsFor({ created, ended }) {
    const [from, until] = [created, ended + 60].map((time) => this.player.clock(time).slice(0, -3));
    return `--from "${from}" --until "${until}"`;
  }

  // All of it is of the replay's period.
  courier(run, row) {
    const { id, type, delivered, distance: metres, on_duty, busy, overtime } = run.couriers;
    const { states } = run, { player } = this, seconds = run.activities.map((activity) => [activity, 0]);
    for (const state of run.rowsOf(states, row)) {
      seconds[states.activity[state]][1] += states.end[state] - states.start[state];
    }
    const stops = this.stops(run, row, () => true).filter(([time]) => player.covers(time));
    const facts = [
      `${count(delivered[row])} delivered`,
      distance(metres[row]),
      on_duty[row] > 0 && `${Math.round((100 * busy[row]) / on_duty[row])}% busy`,
      overtime[row] > 0 && `${duration(overtime[row])} overtime`,
    ];
    const shiftEvents = (moment, words) =>
      run.rowsOf(run.shifts, row).map((shift) => [run.shifts[moment][shift], element("b", {}, words)]);
    const period = !run.whole && `From ${player.clock(player.data.start)} to ${player.clock(player.data.end)}: `;
    return [
      element("h3", { tabIndex: -1 }, "Courier ", id[row]),
      element("p", {}, period, facts.filter(Boolean).join(", "), "."),
      quiet(new Set(type).size > 1 && `Type: ${type[row]}.`),
      ...breakdown("Where their time went", seconds),
      ...this.history([
        ...shiftEvents("start", "Shift starts"),
        ...stops.slice(0, MOST_STOPS),
        [stops[MOST_STOPS]?.[0] ?? null, `${count(stops.length - MOST_STOPS)} more stops`],
        ...shiftEvents("end", "Shift ends"),
      ]),
    ];
  }

  stops(run, courier, keep) {
    const { kind, claim, claim_id, served, departed, finished } = run.legs;
    return run.rowsOf(run.legs, courier).filter(keep).map((leg) => {
      const name = run.kinds[kind[leg]];
      if (name !== "pickup" && name !== "dropoff") {
        return [departed[leg], ERRANDS[name] ?? `Sets off: ${spoken(name)}`];
      }
      const link = this.link("claim", claim[leg], claim_id[leg]);
      if (served[leg]) return [finished[leg], name === "pickup" ? "Picks up " : "Drops off ", link];
      return [finished[leg], finished[leg] >= run.end ? "Still on the way to " : "Turns away from ", link];
    });
  }
}
