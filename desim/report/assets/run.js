// Questions about one recorded run. Its tables are columns; couriers and claims are row numbers.

const UNASSIGNED = 0, ASSIGNED = 1, ABOARD = 2, DELIVERED = 3, CANCELLED = 4;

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
    const { created, assigned, picked_up, delivered, cancelled } = this.claims;
    if (!past(created)) return -1;
    if (past(delivered)) return DELIVERED;
    if (past(cancelled)) return CANCELLED;
    return past(picked_up) ? ABOARD : past(assigned) ? ASSIGNED : UNASSIGNED;
  }

  place(claim, end) {
    return [this.claims[`${end}_x`][claim], this.claims[`${end}_y`][claim]];
  }

  // Couriers by activity, and claims by stage.
  snapshot(now) {
    const couriers = this.activities.map(() => []), claims = [[], [], [], [], []];
    this.couriers.id.forEach((_, courier) => couriers[this.activity(courier, now)]?.push(courier));
    this.claims.id.forEach((_, claim) => claims[this.stage(claim, now)]?.push(claim));
    return { now, couriers, claims };
  }
}
