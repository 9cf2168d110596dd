// Questions about one recorded run. Its tables are columns; couriers and claims are row numbers.

const PREPARING = 0, UNASSIGNED = 1, ASSIGNED = 2, ABOARD = 3, DELIVERED = 4, CANCELLED = 5;

function range(start, end) {
  return Array.from({ length: end - start }, (_, offset) => start + offset);
}

// The courier's last row of `table` with `times[row] <= time`, or the row before their first.
function rowAt(table, times, courier, time) {
  let low = table.first[courier], high = table.first[courier + 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

class Run {
  constructor(tables, replayEnd) {
    Object.assign(this, tables);
    this.lastMoment = Math.min(this.end, replayEnd) - 0.1;
  }

  rowsOf(table, courier) {
    return range(table.first[courier], table.first[courier + 1]);
  }

  position(courier, now) {
    const { time, x, y, first } = this.track;
    const row = rowAt(this.track, time, courier, now);
    if (row + 1 === first[courier + 1]) return [x[row], y[row]];
    const share = (now - time[row]) / (time[row + 1] - time[row]);
    return [x[row] + share * (x[row + 1] - x[row]), y[row] + share * (y[row + 1] - y[row])];
  }

  route(courier, from, until) {
    const { time, x, y } = this.track;
    const [first, last] = [from, until].map((when) => rowAt(this.track, time, courier, when));
    const passed = range(first + 1, last + 1).map((row) => [x[row], y[row]]);
    return [this.position(courier, from), ...passed, this.position(courier, until)];
  }

  // An index into `activities`, or -1 off duty.
  activity(courier, now) {
    const { start, end, activity, first } = this.states;
    now = Math.min(now, this.lastMoment);
    const row = rowAt(this.states, start, courier, now);
    return row >= first[courier] && now < end[row] ? activity[row] : -1;
  }

  // One of the constants above, or -1 before its creation.
  stage(claim, now) {
    const past = (times) => times[claim] !== null && times[claim] <= now;
    const { created, ready, assigned, picked_up, delivered, cancelled } = this.claims;
    if (!past(created)) return -1;
    if (past(delivered)) return DELIVERED;
    if (past(cancelled)) return CANCELLED;
    if (past(picked_up)) return ABOARD;
    return !past(ready) ? PREPARING : past(assigned) ? ASSIGNED : UNASSIGNED;
  }

  place(claim, end) {
    return [this.claims[`${end}_x`][claim], this.claims[`${end}_y`][claim]];
  }

  // Where a chosen courier, or the parcel of a chosen claim, is.
  whereabouts({ kind, row }, now) {
    if (kind === "courier") return this.position(row, now);
    const stage = this.stage(row, now), { played, courier } = this.claims;
    if (stage === ABOARD && played[row]) return this.position(courier[row], now);
    return this.place(row, stage === DELIVERED ? "destination" : "source");
  }

  // Couriers by activity, and claims by stage.
  snapshot(now) {
    const couriers = this.activities.map(() => []), claims = range(0, CANCELLED + 1).map(() => []);
    this.couriers.id.forEach((_, courier) => couriers[this.activity(courier, now)]?.push(courier));
    this.claims.played.forEach((played, claim) => played && claims[this.stage(claim, now)]?.push(claim));
    return { now, couriers, claims };
  }
}
